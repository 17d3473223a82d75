//! Reads a JVM call's result as a Rust type.

use std::{
    any,
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, Hash},
};

use super::value::{JavaObject, JavaValue};
use crate::{
    error::{Error, Result},
    sql::{Column, DataFrame},
};

/// A type that [`JavaValue::get`] can give. A value that it cannot hold exactly is an error.
pub trait FromJava: Sized {
    /// Converts the value, copying it out of the JVM if it is a collection.
    fn from_java(value: JavaValue) -> Result<Self>;
}

impl JavaValue {
    /// The value as a number, `bool`, `String`, `Option`, `Vec`, pair, map, `DataFrame` or `Column`.
    pub fn get<T: FromJava>(&self) -> Result<T> {
        T::from_java(self.clone())
    }

    /// Has the shim's `JavaValues.open` take an object apart.
    fn opened(self, kind: &str) -> Result<JavaValue> {
        match self {
            JavaValue::Object(object) => object.origin.receive(object.handle.call("open", [kind.into()])?),
            plain => Ok(plain),
        }
    }

    fn misfit<T>(&self) -> Error {
        Error::InvalidArgument(format!("the JVM's {self:?} cannot be read as {}", any::type_name::<T>()))
    }

    fn whole_number(&self) -> Option<i64> {
        match *self {
            JavaValue::Byte(value) => Some(value.into()),
            JavaValue::Short(value) => Some(value.into()),
            JavaValue::Int(value) => Some(value.into()),
            JavaValue::Long(value) => Some(value),
            _ => None,
        }
    }

    fn exact_double(&self) -> Option<f64> {
        match *self {
            JavaValue::Float(value) => Some(value.into()),
            JavaValue::Double(value) => Some(value),
            _ => self
                .whole_number()
                .filter(|whole| *whole as f64 as i128 == i128::from(*whole))
                .map(|whole| whole as f64),
        }
    }
}

macro_rules! results {
    ($($($type:ty),* => |$value:ident| $read:expr;)*) => {$($(
        impl FromJava for $type {
            fn from_java($value: JavaValue) -> Result<Self> {
                $read.ok_or_else(|| $value.misfit::<Self>())
            }
        }
    )*)*};
}

results! {
    i64 => |value| value.whole_number();
    i8, i16, i32, u16, u32, u64, usize => |value| value.whole_number().and_then(|whole| Self::try_from(whole).ok());
    f64 => |value| value.exact_double();
    f32 => |value| value.exact_double().filter(|wide| wide.is_nan() || f64::from(*wide as f32) == *wide).map(|wide| wide as f32);
    bool => |value| if let JavaValue::Boolean(flag) = value { Some(flag) } else { None };
    String => |value| if let JavaValue::String(text) = &value { Some(text.clone()) } else { None };
    JavaObject => |value| if let JavaValue::Object(object) = &value { Some(object.clone()) } else { None };
}

impl FromJava for JavaValue {
    fn from_java(value: JavaValue) -> Result<Self> {
        Ok(value)
    }
}

/// From null, Scala's `Option`, Java's `Optional` or a plain value.
impl<T: FromJava> FromJava for Option<T> {
    fn from_java(value: JavaValue) -> Result<Self> {
        match value.opened("option")? {
            JavaValue::Null => Ok(None),
            present => T::from_java(present).map(Some),
        }
    }
}

/// From a `byte[]`.
impl FromJava for Vec<u8> {
    fn from_java(value: JavaValue) -> Result<Self> {
        match value.opened("bytes")? {
            JavaValue::Bytes(bytes) => Ok(bytes),
            other => Err(other.misfit::<Self>()),
        }
    }
}

/// From an array, any Scala or Java collection, a tuple or a `Row`.
impl<T: FromJava> FromJava for Vec<T> {
    fn from_java(value: JavaValue) -> Result<Self> {
        match value.opened("list")? {
            JavaValue::List(items) => items.into_iter().map(T::from_java).collect(),
            other => Err(other.misfit::<Self>()),
        }
    }
}

impl<A: FromJava, B: FromJava> FromJava for (A, B) {
    fn from_java(value: JavaValue) -> Result<Self> {
        let [first, second] =
            Vec::from_java(value)?.try_into().map_err(|items| JavaValue::List(items).misfit::<Self>())?;
        Ok((A::from_java(first)?, B::from_java(second)?))
    }
}

impl<K: FromJava + Eq + Hash, V: FromJava, S: BuildHasher + Default> FromJava for HashMap<K, V, S> {
    fn from_java(value: JavaValue) -> Result<Self> {
        Ok(Vec::<(K, V)>::from_java(value)?.into_iter().collect())
    }
}

impl<K: FromJava + Ord, V: FromJava> FromJava for BTreeMap<K, V> {
    fn from_java(value: JavaValue) -> Result<Self> {
        Ok(Vec::<(K, V)>::from_java(value)?.into_iter().collect())
    }
}

/// From any `Dataset`. No rows are moved.
impl FromJava for DataFrame {
    fn from_java(value: JavaValue) -> Result<Self> {
        match value {
            JavaValue::DataFrame(frame) => Ok(frame),
            JavaValue::Object(object) => DataFrame::new(
                (*object.origin.spark).clone(),
                object.handle.call("toFrame", [object.origin.frames()])?,
            ),
            other => Err(other.misfit::<Self>()),
        }
    }
}

impl FromJava for Column {
    fn from_java(value: JavaValue) -> Result<Self> {
        match value {
            JavaValue::Column(column) => Ok(column),
            JavaValue::Object(object) => {
                let column = object.handle.call("open", ["Column".into()])?.try_into()?;
                Ok(Column::of_object("jvmColumn", (), column, object, Vec::new()))
            }
            other => Err(other.misfit::<Self>()),
        }
    }
}
