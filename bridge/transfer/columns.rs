//! Decodes columns that the shim copied out of Spark's vectors. The first section of each has a byte
//! per row, non-zero for null, and is empty if there are no nulls.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, BooleanArray},
    buffer::{BooleanBuffer, NullBuffer},
    datatypes::{ArrowNativeType, DataType, Field},
};

use super::{
    arrays::{Source, Span, bytes_array, collection_array, malformed, struct_array, validity},
    types,
};
use crate::error::Result;

fn items<'a, const N: usize>(source: Source<'a>, section: Span, count: usize) -> Result<&'a [[u8; N]]> {
    source.slice(section)?.as_chunks().0.get(..count).ok_or_else(malformed)
}

fn integers(
    source: Source<'_>,
    section: Span,
    count: usize,
) -> Result<impl ExactSizeIterator<Item = usize> + Clone> {
    Ok(items(source, section, count)?.iter().map(|bytes| u32::from_le_bytes(*bytes) as usize))
}

fn nulls(source: Source, section: Span, rows: usize) -> Result<Option<NullBuffer>> {
    if section.length == 0 {
        return Ok(None);
    }
    let flags = items::<1>(source, section, rows)?;
    Ok(validity(rows, |row| flags[row] == [0]))
}

pub(super) fn fixed_width(
    source: Source,
    field: &Field,
    rows: usize,
    [null_flags, values]: [Span; 2],
) -> Result<ArrayRef> {
    let column = Fixed { source, field, rows, values, nulls: nulls(source, null_flags, rows)? };
    match (field.data_type(), values.length.checked_div(rows)) {
        (DataType::Boolean, Some(1)) => {
            let flags = items::<1>(source, values, rows)?;
            Ok(Arc::new(BooleanArray::new(
                BooleanBuffer::collect_bool(rows, |row| flags[row] != [0]),
                column.nulls,
            )))
        }
        (DataType::Decimal128(..), Some(4)) => column.convert(|bytes| i128::from(i32::from_le_bytes(bytes))),
        (DataType::Decimal128(..), Some(8)) => column.convert(|bytes| i128::from(i64::from_le_bytes(bytes))),
        (data_type, width) if data_type.primitive_width() != width => Err(malformed()),
        (_, Some(1)) => column.convert(i8::from_le_bytes),
        (_, Some(2)) => column.convert(i16::from_le_bytes),
        (_, Some(4)) => column.convert(i32::from_le_bytes),
        (_, Some(8)) => column.convert(i64::from_le_bytes),
        _ => column.convert(i128::from_le_bytes),
    }
}

struct Fixed<'a> {
    source: Source<'a>,
    field: &'a Field,
    rows: usize,
    values: Span,
    nulls: Option<NullBuffer>,
}

impl Fixed<'_> {
    fn convert<const N: usize, T: ArrowNativeType>(self, read: impl Fn([u8; N]) -> T) -> Result<ArrayRef> {
        let values = items(self.source, self.values, self.rows)?.iter().map(|bytes| Ok(read(*bytes)));
        self.source.primitive(self.field, self.nulls, values)
    }
}

/// Values back to back, with a length for each; a null's is zero.
pub(super) fn bytes(
    source: Source,
    field: &Field,
    rows: usize,
    [null_flags, lengths, data]: [Span; 3],
) -> Result<ArrayRef> {
    let (nulls, lengths) = (nulls(source, null_flags, rows)?, integers(source, lengths, rows)?);
    if let DataType::Decimal128(..) = field.data_type() {
        return source.gather(field, nulls, spans(data, lengths).into_iter());
    }
    let (offsets, data) = (source.offsets(field, lengths)?, source.slice(data)?);
    let values = source.arena.buffer(data.len(), |values| {
        values.copy_from_slice(data);
        Ok(())
    })?;
    bytes_array(field, nulls, offsets, values)
}

/// An index for each row, into entries laid out as in [`bytes`].
pub(super) fn dictionary(
    source: Source,
    field: &Field,
    rows: usize,
    [null_flags, indices, lengths, data]: [Span; 4],
) -> Result<ArrayRef> {
    let entries = spans(data, integers(source, lengths, lengths.length / 4)?);
    // Before their lengths decide how much memory is taken.
    entries.iter().try_for_each(|entry| source.slice(*entry).map(drop))?;
    // A null's index is -1, which gives it an empty value.
    let values =
        integers(source, indices, rows)?.map(|index| entries.get(index).copied().unwrap_or_default());
    source.gather(field, nulls(source, null_flags, rows)?, values)
}

/// A struct, or an array or map with a length for each row. `child` decodes the next column, of so many rows.
pub(super) fn nested(
    source: Source,
    field: &Field,
    rows: usize,
    [null_flags, lengths]: [Span; 2],
    mut child: impl FnMut(&Field, usize) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let nulls = nulls(source, null_flags, rows)?;
    if let DataType::Struct(fields) = field.data_type() {
        let columns = fields.iter().map(|field| child(field, rows)).collect::<Result<_>>()?;
        return struct_array(field, fields, columns, nulls, rows);
    }
    let offsets = source.offsets(field, integers(source, lengths, rows)?)?;
    let elements = offsets[rows] as usize;
    let fields = match field.data_type() {
        DataType::List(element) => vec![element],
        DataType::Map(entries, _) => <[_; 2]>::from(types::entry_fields(entries)?).into(),
        _ => return Err(malformed()),
    };
    let children = fields.into_iter().map(|field| child(field, elements)).collect::<Result<_>>()?;
    collection_array(field, offsets, children, nulls)
}

fn spans(data: Span, lengths: impl Iterator<Item = usize>) -> Vec<Span> {
    let advance =
        |start: &mut usize, length| Some(Span { start: std::mem::replace(start, *start + length), length });
    lengths.scan(data.start, advance).collect()
}
