//! Transposes Spark's `UnsafeRow` and `UnsafeArrayData` bytes into Arrow arrays.
//!
//! Both start with null bits and then have a slot per value. A value that does not fit its slot lies
//! further on, and the slot holds its length and its offset from the start of the row or array.

use std::sync::Arc;

use arrow::{
    array::{ArrayRef, BooleanArray, NullArray},
    buffer::{BooleanBuffer, NullBuffer, OffsetBuffer},
    datatypes::{
        ArrowNativeType, DataType, Field, FieldRef, Fields, IntervalMonthDayNano, IntervalUnit, TimeUnit,
    },
};

use super::{
    arrays::{Source, Span, collection_array, malformed, struct_array, validity},
    types, within,
};
use crate::error::{Error, Result};

const WORD: usize = 8;
const MAX_LONG_DECIMAL_DIGITS: u8 = 18;

/// Where one value is: its slot, and the row or array that holds it. No value has slot zero, so that is null.
#[derive(Clone, Copy, Default)]
struct Cell {
    container: u32,
    slot: u32,
}

impl Cell {
    #[inline]
    fn locate(source: Source, container: usize, null_bits: usize, index: usize, slot: usize) -> Result<Cell> {
        let [bits] = source.read(null_bits + index / 8)?;
        let is_null = bits >> (index % 8) & 1 == 1;
        Ok(if is_null { Cell::default() } else { Cell { container: container as u32, slot: slot as u32 } })
    }

    #[inline]
    fn is_valid(self) -> bool {
        self.slot != 0
    }
}

fn null_bytes(values: usize) -> usize {
    values.div_ceil(64) * WORD
}

/// One array per field of the rows that begin at `starts`. `None` is a null struct.
pub(super) fn fields(source: Source, fields: &[FieldRef], starts: &[Option<usize>]) -> Result<Vec<ArrayRef>> {
    let mut cells = vec![Cell::default(); starts.len()];
    let decode_field = |(index, field): (usize, &FieldRef)| {
        let slot = null_bytes(fields.len()) + index * WORD;
        for (cell, start) in cells.iter_mut().zip(starts) {
            if let Some(start) = *start {
                *cell = Cell::locate(source, start, start, index, start + slot)?;
            }
        }
        Column::new(source, field, &cells).decode()
    };
    fields.iter().enumerate().map(decode_field).collect()
}

struct Column<'a> {
    source: Source<'a>,
    field: &'a Field,
    cells: &'a [Cell],
    nulls: Option<NullBuffer>,
}

impl<'a> Column<'a> {
    fn new(source: Source<'a>, field: &'a Field, cells: &'a [Cell]) -> Self {
        Column { source, field, cells, nulls: validity(cells.len(), |row| cells[row].is_valid()) }
    }

    fn decode(self) -> Result<ArrayRef> {
        let (source, field) = (self.source, self.field);
        match field.data_type() {
            DataType::Null => Ok(Arc::new(NullArray::new(self.cells.len()))),
            DataType::Boolean => {
                let is_true = |row: usize| {
                    self.cells[row].is_valid() && source.chunk.get(self.cells[row].slot as usize) != Some(&0)
                };
                Ok(Arc::new(BooleanArray::new(
                    BooleanBuffer::collect_bool(self.cells.len(), is_true),
                    self.nulls,
                )))
            }
            DataType::Decimal128(..=MAX_LONG_DECIMAL_DIGITS, _) => {
                self.in_slots(|bytes| i128::from(i64::from_le_bytes(bytes)))
            }
            DataType::Utf8 | DataType::Binary | DataType::Decimal128(..) => {
                let spans = self.spans()?;
                source.gather(field, self.nulls, spans.iter().copied())
            }
            DataType::Interval(IntervalUnit::MonthDayNano) => self.in_tails(|start| {
                let (months, days) =
                    (i32::from_le_bytes(source.read(start)?), i32::from_le_bytes(source.read(start + 4)?));
                Ok(IntervalMonthDayNano::new(months, days, to_nanos(field, source.read(start + WORD)?, 0)?))
            }),
            DataType::Timestamp(TimeUnit::Nanosecond, _) => self.in_tails(|start| {
                to_nanos(field, source.read(start)?, i16::from_le_bytes(source.read(start + WORD)?))
            }),
            DataType::List(element) => {
                let (offsets, values) = self.elements(element, &self.starts()?)?;
                collection_array(field, offsets, vec![values], self.nulls)
            }
            DataType::Map(entries, _) => self.map(entries),
            DataType::Struct(children) => {
                let columns = match types::extension(field) {
                    Some(types::VARIANT) => self.variant(children)?,
                    Some(_) => self.geospatial(children)?,
                    None => fields(source, children, &self.starts()?).map_err(within(field.name()))?,
                };
                struct_array(field, children, columns, self.nulls, self.cells.len())
            }
            other => match other.primitive_width() {
                Some(1) => self.in_slots(i8::from_le_bytes),
                Some(2) => self.in_slots(i16::from_le_bytes),
                Some(4) => self.in_slots(i32::from_le_bytes),
                _ => self.in_slots(i64::from_le_bytes),
            },
        }
    }

    fn in_slots<const N: usize, T: ArrowNativeType>(self, read: impl Fn([u8; N]) -> T) -> Result<ArrayRef> {
        let value = |cell: &Cell| {
            if cell.is_valid() { self.source.read(cell.slot as usize).map(&read) } else { Ok(T::default()) }
        };
        self.source.primitive(self.field, self.nulls, self.cells.iter().map(value))
    }

    fn in_tails<T: ArrowNativeType>(self, read: impl Fn(usize) -> Result<T>) -> Result<ArrayRef> {
        let values = self.starts()?.into_iter().map(|start| start.map_or(Ok(T::default()), &read));
        self.source.primitive(self.field, self.nulls, values)
    }

    /// Where each value's bytes are. A null's span is empty and starts at zero.
    fn spans(&self) -> Result<Vec<Span>> {
        let mut spans = vec![Span::default(); self.cells.len()];
        for (span, cell) in spans.iter_mut().zip(self.cells).filter(|(_, cell)| cell.is_valid()) {
            let word = u64::from_le_bytes(self.source.read(cell.slot as usize)?);
            *span =
                Span { start: cell.container as usize + (word >> 32) as usize, length: word as u32 as usize };
            self.source.slice(*span)?;
        }
        Ok(spans)
    }

    fn starts(&self) -> Result<Vec<Option<usize>>> {
        Ok(self.spans()?.into_iter().map(|span| (span.start != 0).then_some(span.start)).collect())
    }

    /// The elements of the arrays that begin at `starts`.
    fn elements(&self, element: &Field, starts: &[Option<usize>]) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
        let width = match element.data_type() {
            DataType::Boolean => 1,
            other => other.primitive_width().unwrap_or(WORD).min(WORD),
        };
        let counts = starts
            .iter()
            .map(|start| start.map_or(Ok(0), |start| self.source.size(start)))
            .collect::<Result<Vec<_>>>()?;
        let total = counts.iter().sum();
        if total / 8 > self.source.chunk.len() {
            return Err(malformed());
        }
        let mut cells = Vec::with_capacity(total);
        for (start, count) in
            starts.iter().zip(&counts).filter_map(|(start, count)| Some(((*start)?, *count)))
        {
            let slots = start + WORD + null_bytes(count);
            for index in 0..count {
                cells.push(Cell::locate(self.source, start, start + WORD, index, slots + index * width)?);
            }
        }
        let values = Column::new(self.source, element, &cells).decode().map_err(within(self.field.name()))?;
        Ok((self.source.offsets(self.field, counts.into_iter())?, values))
    }

    /// A map is the size of its key array, that array, and the value array.
    fn map(self, entries: &FieldRef) -> Result<ArrayRef> {
        let (key, value) = types::entry_fields(entries)?;
        let starts = self.starts()?;
        let key_starts: Vec<_> = starts.iter().map(|start| start.map(|start| start + WORD)).collect();
        let value_start = |start: usize| Ok(start + WORD + self.source.size(start)?);
        let value_starts =
            starts.iter().map(|start| start.map(value_start).transpose()).collect::<Result<Vec<_>>>()?;
        let ((offsets, keys), (_, values)) =
            (self.elements(key, &key_starts)?, self.elements(value, &value_starts)?);
        collection_array(self.field, offsets, vec![keys, values], self.nulls)
    }

    /// Each value's leading `int`, and the bytes after it.
    fn split_prefixes(&self) -> Result<Vec<(usize, Span)>> {
        let split = |span: Span| match span.length.checked_sub(4) {
            Some(length) => Ok((self.source.size(span.start)?, Span { start: span.start + 4, length })),
            None => Ok(Default::default()),
        };
        self.spans()?.into_iter().map(split).collect()
    }

    /// A variant is the length of its value, the value, and its metadata.
    fn variant(&self, children: &Fields) -> Result<Vec<ArrayRef>> {
        let parts = self.split_prefixes()?;
        let parts = parts.iter().map(|(length, rest)| (rest.length.min(*length), *rest));
        let values = parts.clone().map(|(length, rest)| Span { start: rest.start, length });
        let metadata =
            parts.map(|(length, rest)| Span { start: rest.start + length, length: rest.length - length });
        Ok(vec![
            self.source.gather(&children[0], None, values)?,
            self.source.gather(&children[1], None, metadata)?,
        ])
    }

    /// A geometry or geography is its SRID and its well-known binary.
    fn geospatial(&self, children: &Fields) -> Result<Vec<ArrayRef>> {
        let parts = self.split_prefixes()?;
        let srids =
            self.source.primitive(&children[0], None, parts.iter().map(|(srid, _)| Ok(*srid as i32)))?;
        Ok(vec![srids, self.source.gather(&children[1], None, parts.iter().map(|(_, wkb)| *wkb))?])
    }
}

fn to_nanos(field: &Field, micros: [u8; 8], nanos: i16) -> Result<i64> {
    let micros = i64::from_le_bytes(micros);
    i64::try_from(i128::from(micros) * 1000 + i128::from(nanos)).map_err(|_| {
        let reason = format!("{micros} microseconds overflow Arrow's 64-bit nanoseconds; cast the column to a string or a coarser type");
        Error::conversion(field.name(), reason)
    })
}
