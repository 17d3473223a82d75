//! Conversion errors, and how types are spelled in them.

use std::fmt;

use arrow::datatypes::{DataType, FieldRef, IntervalUnit};

use crate::error::Error;

/// Boxed, so that the result of converting a value stays small.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.reason)]
pub(super) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    column: Option<String>,
    reason: String,
}

impl Fault {
    #[cold]
    pub fn new(reason: impl fmt::Display) -> Fault {
        Fault(Box::new(Details { column: None, reason: reason.to_string() }))
    }

    /// Puts a column's name in front of the path so far.
    #[cold]
    pub fn within(mut self, name: &str) -> Fault {
        self.0.column = Some(self.0.column.map_or_else(|| name.to_owned(), |path| format!("{name}.{path}")));
        self
    }

    /// Adds `lead` to the reason, unless the fault lies in a column further in.
    #[cold]
    pub fn explained(mut self, lead: impl FnOnce() -> String) -> Fault {
        if self.0.column.is_none() {
            self.0.reason = format!("{}: {}", lead(), self.0.reason);
        }
        self
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Fault {
        Fault::new(reason)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(reason: T) -> Fault {
        Fault::new(reason)
    }

    fn missing_field(name: &'static str) -> Fault {
        Fault::new("there is no such column").within(name)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::conversion(fault.0.column.as_deref().unwrap_or("*"), &fault.0.reason)
    }
}

/// A type's name without module paths.
pub(super) fn rust_name(full: &str) -> String {
    let parts = full.split_inclusive(['<', ' ', '(', '[', '&']);
    parts.filter_map(|part| part.rsplit("::").next()).collect()
}

/// A canonical type as Spark's SQL spells it.
pub(super) fn sql_name(data_type: &DataType) -> String {
    let name = match data_type {
        DataType::Null => "VOID",
        DataType::Boolean => "BOOLEAN",
        DataType::Int8 => "TINYINT",
        DataType::Int16 => "SMALLINT",
        DataType::Int32 => "INT",
        DataType::Int64 => "BIGINT",
        DataType::Float32 => "FLOAT",
        DataType::Float64 => "DOUBLE",
        DataType::Utf8 => "STRING",
        DataType::Binary => "BINARY",
        DataType::Date32 => "DATE",
        DataType::Time64(_) => "TIME",
        DataType::Timestamp(_, Some(_)) => "TIMESTAMP",
        DataType::Timestamp(_, None) => "TIMESTAMP_NTZ",
        DataType::Duration(_) => "INTERVAL DAY TO SECOND",
        DataType::Interval(IntervalUnit::YearMonth) => "INTERVAL YEAR TO MONTH",
        DataType::Interval(_) => "INTERVAL",
        DataType::Decimal128(precision, scale) => return format!("DECIMAL({precision},{scale})"),
        DataType::List(element) => return format!("ARRAY<{}>", sql_name(element.data_type())),
        DataType::Map(..) => {
            let [key, value] = [0, 1].map(|index| sql_name(children(data_type)[index].data_type()));
            return format!("MAP<{key}, {value}>");
        }
        DataType::Struct(fields) => return format!("STRUCT<{}>", sql_fields(fields)),
        other => return other.to_string(),
    };
    name.to_owned()
}

pub(super) fn sql_fields(fields: &[FieldRef]) -> String {
    let fields = fields.iter().map(|field| format!("{} {}", field.name(), sql_name(field.data_type())));
    fields.collect::<Vec<_>>().join(", ")
}

/// The fields directly inside a canonical type. Those of a map are its key and value.
pub(super) fn children(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(fields) => fields,
        DataType::List(element) => std::slice::from_ref(element),
        DataType::Map(entries, _) => children(entries.data_type()),
        _ => &[],
    }
}
