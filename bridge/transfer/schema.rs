//! The form in which schemas cross to and from the shim (`Types.scala`): a JSON list of nodes, parents first.

use std::{collections::HashMap, sync::Arc};

use arrow::datatypes::{DataType, Field, IntervalUnit, Schema, SchemaRef, TimeUnit};
use serde::{Deserialize, Serialize};

use super::{types, within};
use crate::error::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Node {
    name: String,
    nullable: bool,
    kind: String,
    children: usize,
    precision: Option<u8>,
    scale: i8,
    declared: Option<String>,
    metadata: Option<String>,
}

/// The kinds that stand for exactly one Arrow type.
fn plain_kinds() -> [(&'static str, DataType); 19] {
    [
        ("null", DataType::Null),
        ("boolean", DataType::Boolean),
        ("byte", DataType::Int8),
        ("short", DataType::Int16),
        ("integer", DataType::Int32),
        ("long", DataType::Int64),
        ("float", DataType::Float32),
        ("double", DataType::Float64),
        ("string", DataType::Utf8),
        ("binary", DataType::Binary),
        ("date", DataType::Date32),
        ("timestamp", types::timestamp(TimeUnit::Microsecond, true)),
        ("timestamp_ntz", types::timestamp(TimeUnit::Microsecond, false)),
        ("timestamp_nanos", types::timestamp(TimeUnit::Nanosecond, true)),
        ("timestamp_ntz_nanos", types::timestamp(TimeUnit::Nanosecond, false)),
        ("time", DataType::Time64(TimeUnit::Nanosecond)),
        ("year_month", DataType::Interval(IntervalUnit::YearMonth)),
        ("day_time", DataType::Duration(TimeUnit::Microsecond)),
        ("calendar", DataType::Interval(IntervalUnit::MonthDayNano)),
    ]
}

pub(crate) fn schema_from_json(json: &str) -> Result<SchemaRef> {
    let mut nodes = serde_json::from_str::<Vec<Node>>(json).map_err(Error::internal)?.into_iter();
    let mut fields = Vec::new();
    while let Some(node) = nodes.next() {
        fields.push(read_field(node, &mut nodes, 0)?);
    }
    Ok(Arc::new(Schema::new(fields)))
}

fn read_field(node: Node, rest: &mut impl Iterator<Item = Node>, depth: usize) -> Result<Field> {
    if depth > types::MAX_DEPTH {
        return Err(types::too_deep(&node.name));
    }
    let mut child = || {
        let child = rest.next().ok_or_else(|| Error::internal("a schema ends early"))?;
        read_field(child, rest, depth + 1).map_err(within(&node.name))
    };
    let (mut extension, mut precision) = (None, node.precision);
    let data_type = match node.kind.as_str() {
        "decimal" => DataType::Decimal128(precision.take().unwrap_or_default(), node.scale),
        "array" => types::list(child()?),
        "map" => types::map(child()?, child()?),
        "struct" => DataType::Struct((0..node.children).map(|_| child()).collect::<Result<_>>()?),
        "variant" => {
            extension = Some(types::VARIANT.to_owned());
            types::variant()
        }
        "geospatial" => {
            extension = Some(types::GEOSPATIAL.to_owned());
            types::geospatial()
        }
        kind => match plain_kinds().into_iter().find(|(name, _)| *name == kind) {
            Some((_, data_type)) => data_type,
            None => {
                return Err(Error::conversion(&node.name, format!("Arrow has no type for Spark's {kind}")));
            }
        },
    };
    let metadata = [
        (types::EXTENSION_KEY, extension),
        (types::PRECISION_KEY, precision.map(|digits| digits.to_string())),
        (types::DECLARED_KEY, node.declared),
        (types::METADATA_KEY, node.metadata),
    ];
    let metadata: HashMap<_, _> =
        metadata.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    let nullable = node.nullable || data_type == DataType::Null;
    Ok(Field::new(node.name, data_type, nullable).with_metadata(metadata))
}

/// `schema` must be canonical.
pub(crate) fn schema_to_json(schema: &Schema) -> Result<String> {
    let mut nodes = Vec::new();
    schema.fields().iter().try_for_each(|field| write_field(field, &mut nodes))?;
    serde_json::to_string(&nodes).map_err(Error::internal)
}

fn write_field(field: &Field, nodes: &mut Vec<Node>) -> Result<()> {
    let mut node = Node {
        name: field.name().clone(),
        nullable: field.is_nullable(),
        precision: types::fraction_digits(field),
        declared: field.metadata().get(types::DECLARED_KEY).cloned(),
        metadata: field.metadata().get(types::METADATA_KEY).cloned(),
        ..Node::default()
    };
    let (kind, children) = match (field.data_type(), types::extension(field)) {
        (DataType::Struct(_), Some(types::VARIANT)) => ("variant", Vec::new()),
        (DataType::Struct(_), Some(types::GEOSPATIAL)) => ("geospatial", Vec::new()),
        (DataType::Struct(fields), _) => ("struct", fields.iter().collect()),
        (DataType::List(element), _) => ("array", vec![element]),
        (DataType::Map(entries, _), _) => ("map", <[_; 2]>::from(types::entry_fields(entries)?).into()),
        (DataType::Decimal128(precision, scale), _) => {
            (node.precision, node.scale) = (Some(*precision), *scale);
            ("decimal", Vec::new())
        }
        (plain, _) => match plain_kinds().into_iter().find(|(_, data_type)| data_type == plain) {
            Some((kind, _)) => (kind, Vec::new()),
            None => return Err(Error::Internal(format!("{plain} is not a canonical type"))),
        },
    };
    nodes.push(Node { kind: kind.to_owned(), children: children.len(), ..node });
    children.into_iter().try_for_each(|child| write_field(child, nodes))
}
