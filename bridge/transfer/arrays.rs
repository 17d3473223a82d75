//! Builds Arrow arrays from a chunk's bytes, for both the columnar and the row decoder.

use std::sync::Arc;

use arrow::{
    array::{ArrayData, ArrayRef, BinaryArray, ListArray, MapArray, StringArray, StructArray, make_array},
    buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer},
    datatypes::{ArrowNativeType, DataType, Field, Fields},
};

use super::{arena::Arena, conform::failed, types};
use crate::error::{Error, Result};

/// A run of bytes in a chunk.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: usize,
    pub length: usize,
}

pub(super) fn malformed() -> Error {
    Error::internal("a chunk of rows is malformed")
}

pub(super) fn validity(rows: usize, is_valid: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    Some(NullBuffer::new(BooleanBuffer::collect_bool(rows, is_valid))).filter(|nulls| nulls.null_count() > 0)
}

/// A chunk, and the memory to decode it into. Reads are checked, so a malformed chunk is only an error.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub chunk: &'a [u8],
    pub arena: &'a Arena,
}

impl<'a> Source<'a> {
    #[inline]
    pub fn slice(&self, span: Span) -> Result<&'a [u8]> {
        self.chunk.get(span.start..).and_then(|rest| rest.get(..span.length)).ok_or_else(malformed)
    }

    #[inline]
    pub fn read<const N: usize>(&self, position: usize) -> Result<[u8; N]> {
        self.chunk.get(position..).and_then(<[u8]>::first_chunk).copied().ok_or_else(malformed)
    }

    /// A length or count, which is never more than an `int`.
    #[inline]
    pub fn size(&self, position: usize) -> Result<usize> {
        Ok(u32::from_le_bytes(self.read(position)?) as usize)
    }

    #[inline]
    pub fn values<T: ArrowNativeType>(
        &self,
        values: impl ExactSizeIterator<Item = Result<T>>,
    ) -> Result<ScalarBuffer<T>> {
        self.arena.buffer(values.len(), |slots| {
            slots.iter_mut().zip(values).try_for_each(|(slot, value)| value.map(|value| *slot = value))
        })
    }

    /// An array of `field`'s type from values of the same width.
    pub fn primitive<T: ArrowNativeType>(
        &self,
        field: &Field,
        nulls: Option<NullBuffer>,
        values: impl ExactSizeIterator<Item = Result<T>>,
    ) -> Result<ArrayRef> {
        let values = self.values(values)?;
        let data = ArrayData::builder(field.data_type().clone()).len(values.len()).nulls(nulls);
        data.add_buffer(values.into_inner()).build().map(make_array).map_err(failed(field))
    }

    pub fn offsets(
        &self,
        field: &Field,
        lengths: impl ExactSizeIterator<Item = usize>,
    ) -> Result<OffsetBuffer<i32>> {
        let offsets = self.arena.buffer(lengths.len() + 1, |offsets| {
            let mut end = 0_usize;
            offsets[0] = 0;
            for (offset, length) in offsets[1..].iter_mut().zip(lengths) {
                end += length & u32::MAX as usize;
                *offset = end as i32;
            }
            i32::try_from(end)
                .map(drop)
                .map_err(|_| Error::conversion(field.name(), "one batch of it passes 2 GiB"))
        })?;
        // SAFETY: the offsets start at zero and never decrease, since their sum fits in an `i32`.
        Ok(unsafe { OffsetBuffer::new_unchecked(offsets) })
    }

    /// A string, binary or wide decimal array whose values lie anywhere in the chunk.
    pub fn gather(
        &self,
        field: &Field,
        nulls: Option<NullBuffer>,
        spans: impl ExactSizeIterator<Item = Span> + Clone,
    ) -> Result<ArrayRef> {
        if let DataType::Decimal128(..) = field.data_type() {
            return self.primitive(field, nulls, spans.map(|span| from_big_endian(self.slice(span)?)));
        }
        let offsets = self.offsets(field, spans.clone().map(|span| span.length))?;
        let values = self.arena.buffer(offsets[offsets.len() - 1] as usize, |values| {
            let mut position = 0;
            for span in spans {
                self.copy(span, &mut values[position..])?;
                position += span.length;
            }
            Ok(())
        })?;
        bytes_array(field, nulls, offsets, values)
    }

    /// Copying a fixed 32 bytes is far quicker than a call to `memcpy`. The next value overwrites the excess.
    #[inline(always)]
    fn copy(&self, span: Span, target: &mut [u8]) -> Result<()> {
        match (
            self.chunk.get(span.start..).and_then(<[u8]>::first_chunk::<32>),
            target.first_chunk_mut::<32>(),
        ) {
            (Some(source), Some(target)) if span.length <= 32 => *target = *source,
            _ => target.get_mut(..span.length).ok_or_else(malformed)?.copy_from_slice(self.slice(span)?),
        }
        Ok(())
    }
}

pub(super) fn bytes_array(
    field: &Field,
    nulls: Option<NullBuffer>,
    offsets: OffsetBuffer<i32>,
    values: ScalarBuffer<u8>,
) -> Result<ArrayRef> {
    let binary = BinaryArray::try_new(offsets, values.into_inner(), nulls).map_err(failed(field))?;
    if field.data_type() != &DataType::Utf8 {
        return Ok(Arc::new(binary));
    }
    let (offsets, values, nulls) = binary.into_parts();
    if values.is_ascii() {
        // SAFETY: `BinaryArray` has checked the lengths, and ASCII is valid UTF-8 wherever it is split.
        return Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, values, nulls) }));
    }
    let invalid = "a string is not valid UTF-8; read its bytes with CAST(... AS BINARY)";
    Ok(Arc::new(
        StringArray::try_new(offsets, values, nulls).map_err(|_| Error::conversion(field.name(), invalid))?,
    ))
}

pub(super) fn struct_array(
    field: &Field,
    fields: &Fields,
    columns: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    rows: usize,
) -> Result<ArrayRef> {
    Ok(Arc::new(
        StructArray::try_new_with_length(fields.clone(), columns, nulls, rows).map_err(failed(field))?,
    ))
}

/// `children` are a list's elements, or a map's keys and values.
pub(super) fn collection_array(
    field: &Field,
    offsets: OffsetBuffer<i32>,
    children: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    Ok(match (field.data_type(), &children[..]) {
        (DataType::List(element), [values]) => Arc::new(
            ListArray::try_new(element.clone(), offsets, values.clone(), nulls).map_err(failed(field))?,
        ),
        (DataType::Map(entries, sorted), _) => {
            let (key, value) = types::entry_fields(entries)?;
            let map = StructArray::try_new(vec![key.clone(), value.clone()].into(), children, None)
                .and_then(|pairs| MapArray::try_new(entries.clone(), offsets, pairs, nulls, *sorted));
            Arc::new(map.map_err(failed(field))?)
        }
        _ => return Err(malformed()),
    })
}

/// Spark keeps decimals of more than 18 digits as `BigInteger` bytes.
fn from_big_endian(bytes: &[u8]) -> Result<i128> {
    let mut wide = if bytes.first().is_some_and(|first| *first >= 0x80) { [0xff; 16] } else { [0; 16] };
    // Parquet may pad a fixed-length decimal with further sign bytes.
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
    if padding.iter().any(|byte| *byte != wide[0]) {
        return Err(malformed());
    }
    wide[16 - digits.len()..].copy_from_slice(digits);
    Ok(i128::from_be_bytes(wide))
}
