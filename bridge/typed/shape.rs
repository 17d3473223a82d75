//! What a Rust type looks like as columns.

use std::{any::type_name, sync::Arc};

use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef, TimeUnit};
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

use super::{
    fault::{Fault, rust_name},
    trace::Record,
};
use crate::{
    decimal::{Decimal, FixedDecimal, MAX_DIGITS},
    error::Result,
    transfer,
};

/// The column of a row that is a single value, as Spark names it.
const VALUE: &str = "value";
pub(super) const FLATTENED: &str = "`#[serde(flatten)]` hides its fields";

pub(super) struct Shape {
    pub kind: Kind,
    pub optional: bool,
    /// The type's full name.
    pub rust: &'static str,
}

pub(super) enum Kind {
    Plain(DataType),
    Integer(DataType),
    /// Precision and scale.
    Decimal(u8, u8),
    RustDecimal,
    List(Box<Shape>),
    Map(Box<[Shape; 2]>),
    Tuple(Vec<Shape>),
    Struct(Record),
    /// With the reason. It is an error only if a column is wanted for it.
    Unsupported(&'static str),
}

/// What Spark gives to decimals whose type states no scale.
const DEFAULT_SCALE: u8 = 18;

/// The types that pass through serde as text, but are not strings to Spark.
pub(super) fn recognise(visitor: &str, value: &str) -> Option<Kind> {
    if visitor.starts_with("chrono::") {
        let times = [
            (type_name::<NaiveDate>(), DataType::Date32),
            (type_name::<NaiveTime>(), DataType::Time64(TimeUnit::Nanosecond)),
            (type_name::<NaiveDateTime>(), transfer::timestamp(TimeUnit::Microsecond, false)),
            (type_name::<DateTime<FixedOffset>>(), transfer::timestamp(TimeUnit::Microsecond, true)),
        ];
        return times.into_iter().find(|(name, _)| *name == value).map(|(_, time)| Kind::Plain(time));
    }
    if visitor.starts_with("rust_decimal::") {
        return Some(Kind::RustDecimal);
    }
    if value == type_name::<Decimal>() {
        return Some(Kind::Decimal(MAX_DIGITS, DEFAULT_SCALE));
    }
    let (fixed, _) = type_name::<FixedDecimal<1, 0>>().split_once('<')?;
    let (precision, scale) = value.strip_prefix(fixed)?.trim_matches(['<', '>']).split_once(',')?;
    Some(Kind::Decimal(precision.parse().ok()?, scale.trim().parse().ok()?))
}

/// Text that a type is likely to accept.
pub(super) fn sample_text(kind: &Kind, rust: &str) -> &'static str {
    match (kind, rust.rsplit("::").next()) {
        (Kind::Plain(DataType::Date32), _) => "2000-01-01",
        (Kind::Plain(DataType::Time64(_)), _) => "00:00:00",
        (Kind::Plain(DataType::Timestamp(_, None)), _) => "2000-01-01T00:00:00",
        (Kind::Plain(DataType::Timestamp(..)), _) => "2000-01-01T00:00:00Z",
        (_, Some("Uuid")) => "00000000-0000-0000-0000-000000000000",
        (_, Some("IpAddr" | "Ipv4Addr")) => "0.0.0.0",
        (_, Some("Ipv6Addr")) => "::",
        (_, Some("Url")) => "file:///",
        _ => "0",
    }
}

impl Shape {
    /// Whether a row of this type is spread over columns, rather than being one.
    pub fn is_record(&self) -> bool {
        !self.optional && matches!(self.kind, Kind::Struct(_) | Kind::Tuple(_))
    }

    pub fn is_byte(&self) -> bool {
        !self.optional && matches!(self.kind, Kind::Integer(DataType::UInt8))
    }

    pub fn schema(&self) -> Result<SchemaRef> {
        let fields = if self.is_record() { self.fields()? } else { vec![self.field(VALUE)?].into() };
        transfer::canonical_schema(&Schema::new(fields))
    }

    pub fn unsupported(&self, reason: &str) -> Fault {
        Fault::new(format_args!("Spark has no type for {}: {reason}", rust_name(self.rust)))
    }

    fn field(&self, name: &str) -> Result<Field, Fault> {
        Ok(Field::new(name, self.data_type().map_err(|fault| fault.within(name))?, self.optional))
    }

    fn fields(&self) -> Result<Fields, Fault> {
        match &self.kind {
            Kind::Struct(record) => {
                record.members.iter().map(|member| member.shape.field(member.name)).collect()
            }
            Kind::Tuple(parts) => {
                (1..).zip(parts).map(|(place, part)| part.field(&format!("_{place}"))).collect()
            }
            _ => Ok(Fields::empty()),
        }
    }

    fn data_type(&self) -> Result<DataType, Fault> {
        Ok(match &self.kind {
            Kind::Plain(data_type) | Kind::Integer(data_type) => data_type.clone(),
            Kind::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Kind::RustDecimal => DataType::Decimal128(MAX_DIGITS, DEFAULT_SCALE as i8),
            Kind::List(element) if element.is_byte() => DataType::Binary,
            Kind::List(element) => DataType::List(Arc::new(element.field("item")?)),
            Kind::Map(entry) => transfer::map(entry[0].field("key")?, entry[1].field("value")?),
            Kind::Tuple(_) | Kind::Struct(_) => DataType::Struct(self.fields()?),
            Kind::Unsupported(reason) => return Err(self.unsupported(reason)),
        })
    }
}
