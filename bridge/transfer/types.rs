//! The type table. Each Spark type has one *canonical* Arrow type, and other Arrow types map onto those.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit};

use super::within;
use crate::error::{Error, Result};

/// Spark's own spelling of a type that says more than its Arrow type: a collation, a user-defined type.
pub(super) const DECLARED_KEY: &str = "sparkbridge:type";
/// The fractional digits of a `TIME`, or of a timestamp that Spark holds in nanoseconds.
pub(super) const PRECISION_KEY: &str = "sparkbridge:precision";
/// A column's comment and other Spark metadata, under the key that Spark's own Arrow export uses.
pub(super) const METADATA_KEY: &str = "SPARK::metadata::json";
pub(super) const EXTENSION_KEY: &str = "ARROW:extension:name";
pub(super) const VARIANT: &str = "arrow.parquet.variant";
pub(super) const GEOSPATIAL: &str = "sparkbridge.geospatial";

/// Deeper types are refused: both sides recurse once per level.
pub(crate) const MAX_DEPTH: usize = 64;
const MAX_DECIMAL_DIGITS: i16 = 38;

pub(crate) fn timestamp(unit: TimeUnit, zoned: bool) -> DataType {
    DataType::Timestamp(unit, zoned.then(|| "UTC".into()))
}

pub(super) fn list(element: Field) -> DataType {
    DataType::List(Arc::new(element.with_name(Field::LIST_FIELD_DEFAULT_NAME)))
}

pub(crate) fn map(key: Field, value: Field) -> DataType {
    let entries = Fields::from(vec![key.with_name("key").with_nullable(false), value.with_name("value")]);
    DataType::Map(Arc::new(Field::new("entries", DataType::Struct(entries), false)), false)
}

pub(super) fn variant() -> DataType {
    DataType::Struct(
        ["value", "metadata"].map(|name| Field::new(name, DataType::Binary, false)).to_vec().into(),
    )
}

pub(super) fn geospatial() -> DataType {
    DataType::Struct(
        vec![Field::new("srid", DataType::Int32, false), Field::new("wkb", DataType::Binary, false)].into(),
    )
}

pub(super) fn extension(field: &Field) -> Option<&str> {
    field.extension_type_name().filter(|name| [VARIANT, GEOSPATIAL].contains(name))
}

pub(super) fn fraction_digits(field: &Field) -> Option<u8> {
    field.metadata().get(PRECISION_KEY)?.parse().ok().filter(|digits| *digits <= 9)
}

/// The key and value fields of a map.
pub(super) fn entry_fields(entries: &FieldRef) -> Result<(&FieldRef, &FieldRef)> {
    match entries.data_type() {
        DataType::Struct(fields) if fields.len() == 2 => Ok((&fields[0], &fields[1])),
        other => Err(Error::conversion(
            entries.name(),
            format!("a map's entries must be a key and a value, not {other}"),
        )),
    }
}

pub(super) fn too_deep(field: &str) -> Error {
    Error::conversion(field, format!("its type nests more than {MAX_DEPTH} levels deep"))
}

/// The schema that Spark will give back for data of this schema.
pub(crate) fn canonical_schema(schema: &Schema) -> Result<SchemaRef> {
    let fields = schema.fields().iter().map(|field| canonical_field(field, 0));
    Ok(Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?)))
}

fn canonical_field(field: &Field, depth: usize) -> Result<Field> {
    if depth > MAX_DEPTH {
        return Err(too_deep(field.name()));
    }
    let child = |child: &FieldRef| canonical_field(child, depth + 1).map_err(within(field.name()));
    let mut nullable = field.is_nullable();
    let data_type = match field.data_type() {
        DataType::Struct(_) if extension(field) == Some(VARIANT) => variant(),
        DataType::Struct(_) if extension(field) == Some(GEOSPATIAL) => geospatial(),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(child).collect::<Result<_>>()?),
        DataType::List(element)
        | DataType::LargeList(element)
        | DataType::FixedSizeList(element, _)
        | DataType::ListView(element)
        | DataType::LargeListView(element) => list(child(element)?),
        DataType::Map(entries, _) => {
            let (key, value) = entry_fields(entries).map_err(within(field.name()))?;
            map(child(key)?, child(value)?)
        }
        DataType::Dictionary(_, values) => {
            return canonical_field(&field.clone().with_data_type((**values).clone()), depth + 1);
        }
        DataType::RunEndEncoded(_, values) => {
            nullable |= values.is_nullable();
            let plain = field.clone().with_data_type(values.data_type().clone()).with_nullable(nullable);
            return canonical_field(&plain, depth + 1);
        }
        DataType::Timestamp(_, zone) if fraction_digits(field).is_some_and(|digits| digits > 6) => {
            timestamp(TimeUnit::Nanosecond, zone.is_some())
        }
        flat => canonical_flat(flat).ok_or_else(|| {
            Error::conversion(field.name(), format!("Spark has no type for Arrow's {flat}"))
        })?,
    };
    nullable |= data_type == DataType::Null;
    let kept = |key: &str| {
        [DECLARED_KEY, PRECISION_KEY, METADATA_KEY].contains(&key)
            || (key == EXTENSION_KEY && extension(field).is_some())
    };
    let metadata =
        field.metadata().iter().filter(|(key, _)| kept(key)).map(|(key, value)| (key.clone(), value.clone()));
    Ok(Field::new(field.name(), data_type, nullable)
        .with_metadata(metadata.collect::<std::collections::HashMap<_, _>>()))
}

/// The canonical type for an Arrow type that has no children.
pub(super) fn canonical_flat(data_type: &DataType) -> Option<DataType> {
    use DataType::*;
    Some(match data_type {
        Null | Boolean | Int8 | Int16 | Int32 | Int64 | Float32 | Float64 => data_type.clone(),
        UInt8 => Int16,
        UInt16 => Int32,
        UInt32 => Int64,
        UInt64 => Decimal128(20, 0),
        Float16 => Float32,
        Utf8 | LargeUtf8 | Utf8View => Utf8,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Binary,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => {
            // Spark needs 0 <= scale <= precision <= 38.
            let (precision, scale) = (i16::from(*precision), i16::from(*scale));
            let digits = (precision - scale.min(0)).max(scale).clamp(1, MAX_DECIMAL_DIGITS);
            (scale <= MAX_DECIMAL_DIGITS).then_some(Decimal128(digits as u8, scale.max(0) as i8))?
        }
        Date32 | Date64 => Date32,
        Timestamp(_, zone) => timestamp(TimeUnit::Microsecond, zone.is_some()),
        Time32(_) | Time64(_) => Time64(TimeUnit::Nanosecond),
        Duration(_) => Duration(TimeUnit::Microsecond),
        Interval(IntervalUnit::YearMonth) => data_type.clone(),
        Interval(_) => Interval(IntervalUnit::MonthDayNano),
        _ => return None,
    })
}
