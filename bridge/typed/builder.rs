//! Builds one array of a canonical type from values that it can hold exactly.

use std::{fmt, mem, sync::Arc};

use arrow::{
    array::{ArrayData, NullBufferBuilder},
    buffer::{BooleanBuffer, Buffer, MutableBuffer},
    datatypes::{DataType, Field, FieldRef, ToByteSlice},
};

use super::{
    fault::{Fault, children, sql_name},
    times,
};
use crate::decimal::Decimal;

pub(super) struct Builder {
    pub field: FieldRef,
    /// The Rust field that last went here, which saves looking its name up.
    pub member: &'static str,
    /// For `BINARY` and intervals, one that gathers the numbers of a single value.
    pub children: Vec<Builder>,
    pub scratch: String,
    nulls: NullBufferBuilder,
    /// A boolean takes a byte until the end.
    values: MutableBuffer,
    offsets: Vec<i32>,
}

impl Builder {
    pub fn new(field: FieldRef) -> Builder {
        let gatherer = |numbers| vec![Builder::new(Arc::new(Field::new("item", numbers, false)))];
        let children = match field.data_type() {
            DataType::Binary => gatherer(DataType::UInt8),
            DataType::Duration(_) => gatherer(DataType::Int64),
            other => children(other).iter().cloned().map(Builder::new).collect(),
        };
        let (nulls, values) = (NullBufferBuilder::new(0), MutableBuffer::new(0));
        Builder { field, member: "", children, scratch: String::new(), nulls, values, offsets: vec![0] }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    pub fn bytes(&self) -> usize {
        self.values.len() + 4 * self.offsets.len() + self.children.iter().map(Builder::bytes).sum::<usize>()
    }

    #[cold]
    pub fn refuse(&self, value: impl fmt::Display) -> Fault {
        Fault::new(format_args!("cannot write {value} as {}", sql_name(self.field.data_type())))
    }

    #[inline]
    fn push(&mut self, value: impl ToByteSlice) {
        self.values.push(value);
        self.nulls.append_non_null();
    }

    pub fn null(&mut self) -> Result<(), Fault> {
        if !self.field.is_nullable() {
            return Err(Fault::new("it has a null, but is declared not null"));
        }
        self.pad();
        Ok(())
    }

    /// A null that is allowed, or that lies under one.
    fn pad(&mut self) {
        match self.field.data_type() {
            DataType::Boolean => self.values.push(0_u8),
            DataType::Struct(_) => self.children.iter_mut().for_each(Builder::pad),
            DataType::Utf8 | DataType::Binary | DataType::List(_) | DataType::Map(..) => {
                self.offsets.push(self.offsets[self.offsets.len() - 1]);
            }
            other => self.values.extend_zeros(other.primitive_width().unwrap_or(0)),
        }
        self.nulls.append_null();
    }

    pub fn boolean(&mut self, value: bool) -> Result<(), Fault> {
        if self.field.data_type() != &DataType::Boolean {
            return Err(self.refuse("a bool"));
        }
        self.push(u8::from(value));
        Ok(())
    }

    #[inline]
    pub fn integer(&mut self, value: i128, rust: &str) -> Result<(), Fault> {
        let exact_in = |bits: u32| value.unsigned_abs() <= 1 << bits;
        let written = match *self.field.data_type() {
            DataType::Int64 => i64::try_from(value).ok().map(|value| self.push(value)),
            DataType::Int32 => i32::try_from(value).ok().map(|value| self.push(value)),
            DataType::Int16 => i16::try_from(value).ok().map(|value| self.push(value)),
            DataType::Int8 => i8::try_from(value).ok().map(|value| self.push(value)),
            DataType::UInt8 => u8::try_from(value).ok().map(|value| self.push(value)),
            DataType::Float64 => exact_in(f64::MANTISSA_DIGITS).then(|| self.push(value as f64)),
            DataType::Float32 => exact_in(f32::MANTISSA_DIGITS).then(|| self.push(value as f32)),
            _ => self.decimal(Decimal { unscaled: value, scale: 0 }),
        };
        written.ok_or_else(|| self.refuse(format_args!("the {rust} {value}")))
    }

    fn decimal(&mut self, value: Decimal) -> Option<()> {
        let DataType::Decimal128(precision, scale) = *self.field.data_type() else { return None };
        value.digits_as(precision, scale as u8).map(|digits| self.push(digits))
    }

    #[inline]
    pub fn float(&mut self, value: f64, rust: &str) -> Result<(), Fault> {
        match self.field.data_type() {
            DataType::Float64 => self.push(value),
            DataType::Float32 if f64::from(value as f32) == value || value.is_nan() => {
                self.push(value as f32)
            }
            _ => return Err(self.refuse(format_args!("the {rust} {value}"))),
        }
        Ok(())
    }

    /// Dates, times and decimals come through serde as text too.
    pub fn text(&mut self, text: &str) -> Result<(), Fault> {
        let ticks = || {
            let ticks = times::parse(self.field.data_type(), text);
            ticks.map_err(|fault| fault.explained(|| self.refuse(text).to_string()))
        };
        match self.field.data_type() {
            DataType::Utf8 => return self.append(text.as_bytes()),
            DataType::Date32 => self.push(ticks()? as i32),
            DataType::Timestamp(..) | DataType::Time64(_) => self.push(ticks()?),
            DataType::Decimal128(..) => {
                let written = text.parse().ok().and_then(|decimal| self.decimal(decimal));
                let way_out = "exactly; give the column another type with FixedDecimal or a schema";
                written.ok_or_else(|| Fault::new(format_args!("{} {way_out}", self.refuse(text))))?;
            }
            _ => return Err(self.refuse(format_args!("the string `{text:.40}`"))),
        }
        Ok(())
    }

    pub fn binary(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if self.field.data_type() == &DataType::Binary {
            self.append(bytes)
        } else {
            Err(self.refuse("bytes"))
        }
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.values.extend_from_slice(bytes);
        self.end_at(self.values.len())
    }

    #[inline]
    fn end_at(&mut self, offset: usize) -> Result<(), Fault> {
        self.offsets.push(offset.try_into().map_err(|_| Fault::new("it passes 2 GiB in one batch"))?);
        self.nulls.append_non_null();
        Ok(())
    }

    /// Ends a value whose parts have gone to the children.
    pub fn close(&mut self) -> Result<(), Fault> {
        match self.field.data_type() {
            DataType::Struct(_) => {
                let row = self.len();
                for child in self.children.iter_mut().filter(|child| child.len() == row) {
                    let left_out = "the Rust type leaves it out, but it is declared not null";
                    child.null().map_err(|_| Fault::new(left_out).within(child.field.name()))?;
                }
                self.nulls.append_non_null();
                Ok(())
            }
            DataType::Binary => {
                let bytes = self.children[0].take_values();
                self.append(&bytes)
            }
            span @ DataType::Duration(_) => {
                let parts = self.children[0].take_values().typed_data::<i64>().try_into();
                let ticks = times::join(span, parts.map_err(|_| self.refuse("a sequence"))?);
                self.push(ticks.map_err(|fault| fault.explained(|| self.refuse("a duration").to_string()))?);
                Ok(())
            }
            _ => self.end_at(self.children[0].len()),
        }
    }

    fn take_values(&mut self) -> Buffer {
        self.nulls.finish();
        mem::take(&mut self.values).into()
    }

    /// The array so far. The builder is then empty.
    pub fn finish(&mut self) -> Result<ArrayData, Fault> {
        let (data_type, length) = (self.field.data_type().clone(), self.len());
        let nulls = self.nulls.finish().filter(|_| data_type != DataType::Null);
        let (values, offsets) =
            (self.take_values(), Buffer::from_vec(mem::replace(&mut self.offsets, vec![0])));
        let nested = self.children.iter_mut().take(children(&data_type).len());
        let nested = nested.map(Builder::finish).collect::<Result<Vec<_>, _>>()?;
        let array = ArrayData::builder(data_type.clone()).len(length).nulls(nulls);
        let array = match data_type {
            DataType::Null | DataType::Struct(_) => array.child_data(nested),
            DataType::Boolean => {
                array.add_buffer(BooleanBuffer::collect_bool(length, |row| values[row] != 0).into_inner())
            }
            DataType::Utf8 | DataType::Binary => array.buffers(vec![offsets, values]),
            DataType::List(_) => array.add_buffer(offsets).child_data(nested),
            DataType::Map(entries, _) => {
                let entries =
                    ArrayData::builder(entries.data_type().clone()).len(nested[0].len()).child_data(nested);
                array.add_buffer(offsets).add_child_data(entries.build().map_err(Fault::new)?)
            }
            _ => array.add_buffer(values),
        };
        array.align_buffers(true).build().map_err(Fault::new)
    }
}
