//! The values that cross between Rust and the shim.

use std::{time::Duration, vec};

use super::object::Object;
use crate::error::{Error, Result};

#[derive(Debug)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    /// Every integer crosses as a `long`.
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
    Longs(Vec<i64>),
    List(Vec<Value>),
    Object(Object),
}

macro_rules! conversions {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value)
            }
        }

        impl TryFrom<Value> for $type {
            type Error = Error;

            fn try_from(value: Value) -> Result<Self> {
                match value {
                    Value::$variant(value) => Ok(value),
                    other => Err(Error::Internal(format!("expected {}, got {other:?}", stringify!($variant)))),
                }
            }
        }
    )*};
}

conversions!(
    Bool(bool),
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
    Longs(Vec<i64>),
    List(Vec<Value>),
    Object(Object)
);

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

/// In milliseconds, rounded up.
impl From<Duration> for Value {
    fn from(span: Duration) -> Value {
        Value::Int(span.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(i64::MAX))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl TryFrom<Value> for usize {
    type Error = Error;

    fn try_from(value: Value) -> Result<usize> {
        i64::try_from(value)?.try_into().map_err(Error::internal)
    }
}

impl TryFrom<Value> for Option<String> {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        if let Value::Null = value { Ok(None) } else { value.try_into().map(Some) }
    }
}

/// A list that is read from front to back.
pub(crate) struct Arguments(vec::IntoIter<Value>);

impl Arguments {
    pub fn take<T: TryFrom<Value, Error = Error>>(&mut self) -> Result<T> {
        self.take_value().try_into()
    }

    pub fn take_value(&mut self) -> Value {
        self.0.next().unwrap_or(Value::Null)
    }
}

impl TryFrom<Value> for Arguments {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        Ok(Arguments(Vec::<Value>::try_from(value)?.into_iter()))
    }
}

impl Value {
    /// Floats, as the shim's `Bridge.doubles` reads them.
    pub fn bits(numbers: impl IntoIterator<Item = f64>) -> Value {
        Value::Longs(numbers.into_iter().map(|number| number.to_bits() as i64).collect())
    }

    /// Reads a `long[]` of a known length.
    pub fn into_counts<const N: usize>(self) -> Result<[u64; N]> {
        let counts = <[i64; N]>::try_from(Vec::<i64>::try_from(self)?);
        Ok(counts
            .map_err(|_| Error::internal("a list of counts has the wrong length"))?
            .map(|count| count.max(0) as u64))
    }

    /// Reads each item of a list.
    pub fn each<T>(self, read: impl FnMut(Value) -> Result<T>) -> Result<Vec<T>> {
        Vec::<Value>::try_from(self)?.into_iter().map(read).collect()
    }
}
