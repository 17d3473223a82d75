//! A deserializer that asks a type one question. It walks to one place in the type and stops there, so
//! most answers need no value, and types that check their values can be examined too.

use std::{any::type_name, cell::Cell, fmt, iter};

use arrow::datatypes::DataType;
use serde::de::{
    self, Deserialize, Deserializer, IntoDeserializer, Visitor,
    value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer},
};

use super::shape::{self, Kind};
use crate::transfer::MAX_DEPTH;

type Names = &'static [&'static str];

/// What a type asks its deserializer for.
pub(super) enum Request {
    Leaf(Kind),
    Option,
    Newtype,
    List,
    Map,
    Tuple(usize),
    Struct(Names),
    Enum(Names),
}

/// What to do at the end of the path.
#[derive(Clone, Copy)]
pub(super) enum Question<'a> {
    /// Record the request.
    Describe,
    /// Give a struct these fields.
    Fields(&'a [&'static str]),
    /// Give a struct only its first so many fields.
    Prefix(usize),
    /// Give a tuple the largest numbers.
    Overflow,
    /// Make up a value, to get past it. The number is its depth.
    Sample(usize),
}

/// How a walk ended.
#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
pub(super) enum Stop {
    Finished,
    Duplicate(&'static str),
    UnknownField,
    Lacks(usize),
    Other(String),
}

impl de::Error for Stop {
    fn custom<T: fmt::Display>(reason: T) -> Stop {
        Stop::Other(reason.to_string())
    }

    fn duplicate_field(name: &'static str) -> Stop {
        Stop::Duplicate(name)
    }

    fn unknown_field(_: &str, _: Names) -> Stop {
        Stop::UnknownField
    }

    fn invalid_length(index: usize, _: &dyn de::Expected) -> Stop {
        Stop::Lacks(index)
    }
}

/// A request, and the name of the type that made it.
type Description = Option<(Request, &'static str)>;

/// [`ask`] for one type. A path holds the index of the part to enter at each level.
pub(super) type Ask = fn(&[usize], Question<'_>) -> (Description, Stop);

pub(super) fn ask<'de, T: Deserialize<'de>>(path: &[usize], question: Question<'_>) -> (Description, Stop) {
    let description = Cell::new(None);
    let stop = T::deserialize(Probe { path, question, description: &description }).err();
    (description.take(), stop.unwrap_or(Stop::Finished))
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    path: &'a [usize],
    question: Question<'a>,
    description: &'a Cell<Description>,
}

impl<'a> Probe<'a> {
    /// The part to enter and its probe, or `None` where a value is wanted.
    fn enter<T>(self, request: Request) -> Result<Option<(usize, Probe<'a>)>, Stop> {
        match (self.path, self.question) {
            ([part, path @ ..], _) => Ok(Some((*part, Probe { path, ..self }))),
            (_, Question::Describe) => {
                self.description.set(Some((request, type_name::<T>())));
                Err(Stop::Finished)
            }
            (_, Question::Sample(depth)) if depth > MAX_DEPTH => Err(Stop::Finished),
            _ => Ok(None),
        }
    }

    fn sample(self) -> Probe<'a> {
        let depth = if let Question::Sample(depth) = self.question { depth + 1 } else { 0 };
        Probe { path: &[], question: Question::Sample(depth), ..self }
    }

    /// `samples` made-up values, then `last`.
    fn sequence<'de, V: Visitor<'de>>(
        self,
        samples: usize,
        last: Option<Self>,
        visitor: V,
    ) -> Visited<'de, V> {
        visitor.visit_seq(SeqDeserializer::new(iter::repeat_n(self.sample(), samples).chain(last)))
    }

    fn text<'de, V: Visitor<'de>>(self, otherwise: Kind, visitor: V) -> Visited<'de, V> {
        let kind = shape::recognise(type_name::<V>(), type_name::<V::Value>()).unwrap_or(otherwise);
        let sample = shape::sample_text(&kind, type_name::<V::Value>());
        self.enter::<V::Value>(Request::Leaf(kind))?;
        visitor.visit_borrowed_str(sample)
    }
}

type Visited<'de, V> = Result<<V as Visitor<'de>>::Value, Stop>;

impl<'de> IntoDeserializer<'de, Stop> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! leaves {
    ($($method:ident: $kind:ident($type:expr) => $visit:ident($($sample:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
            use DataType::*;
            self.enter::<V::Value>(Request::Leaf(Kind::$kind($type)))?;
            visitor.$visit($($sample)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Stop;

    leaves! {
        deserialize_bool: Plain(Boolean) => visit_bool(false);
        deserialize_i8: Integer(Int8) => visit_i8(1);
        deserialize_i16: Integer(Int16) => visit_i16(1);
        deserialize_i32: Integer(Int32) => visit_i32(1);
        deserialize_i64: Integer(Int64) => visit_i64(1);
        deserialize_i128: Integer(Decimal128(38, 0)) => visit_i128(1);
        deserialize_u8: Integer(UInt8) => visit_u8(1);
        deserialize_u16: Integer(UInt16) => visit_u16(1);
        deserialize_u32: Integer(UInt32) => visit_u32(1);
        deserialize_u64: Integer(UInt64) => visit_u64(1);
        deserialize_u128: Integer(Decimal128(38, 0)) => visit_u128(1);
        deserialize_f32: Plain(Float32) => visit_f32(1.0);
        deserialize_char: Plain(Utf8) => visit_char('1');
        deserialize_bytes: Plain(Binary) => visit_borrowed_bytes(&[]);
        deserialize_byte_buf: Plain(Binary) => visit_borrowed_bytes(&[]);
        deserialize_unit: Plain(Null) => visit_unit();
        deserialize_ignored_any: Plain(Null) => visit_unit();
    }

    /// `rust_decimal` asks for a float under one of its features.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        let kind = shape::recognise(type_name::<V>(), type_name::<V::Value>());
        self.enter::<V::Value>(Request::Leaf(kind.unwrap_or(Kind::Plain(DataType::Float64))))?;
        visitor.visit_f64(1.0)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.text(Kind::Plain(DataType::Utf8), visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.deserialize_str(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.text(Kind::Unsupported("its form depends on its value"), visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.text(Kind::Unsupported(shape::FLATTENED), visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Visited<'de, V> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        match self.enter::<V::Value>(Request::Option)? {
            Some((_, inner)) => visitor.visit_some(inner),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Visited<'de, V> {
        let inner = self.enter::<V::Value>(Request::Newtype)?;
        visitor.visit_newtype_struct(inner.map_or(self.sample(), |(_, inner)| inner))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        self.sequence(0, self.enter::<V::Value>(Request::List)?.map(|(_, inner)| inner), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Visited<'de, V> {
        match (self.enter::<V::Value>(Request::Tuple(length))?, self.question) {
            (Some((part, inner)), _) => self.sequence(part, Some(inner), visitor),
            (_, Question::Overflow) => visitor.visit_seq(SeqDeserializer::new([i64::MAX, 0].into_iter())),
            _ => self.sequence(length, None, visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Visited<'de, V> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Visited<'de, V> {
        let entry = self.enter::<V::Value>(Request::Map)?.map(|(part, inner)| match part {
            0 => (inner, self.sample()),
            _ => (self.sample(), inner),
        });
        visitor.visit_map(MapDeserializer::new(entry.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: Names, visitor: V) -> Visited<'de, V> {
        let (given, value) = match (self.enter::<V::Value>(Request::Struct(names))?, self.question) {
            (Some((part, inner)), _) => (&names[part..=part], inner),
            (_, Question::Fields(given)) => (given, self.sample()),
            (_, Question::Prefix(length)) => {
                return self.sequence(length, None, visitor).and(Err(Stop::Finished));
            }
            _ => return self.sequence(names.len(), None, visitor),
        };
        visitor.visit_map(MapDeserializer::new(given.iter().map(|name| (*name, value))))
    }

    /// Only a variant without data can be made from its name. One that is entered is then described as a unit.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: Names, visitor: V) -> Visited<'de, V> {
        let entered = self.enter::<V::Value>(Request::Enum(names))?;
        let name = names.get(entered.map_or(0, |(part, _)| part)).ok_or(Stop::Finished)?;
        let value = visitor.visit_enum(BorrowedStrDeserializer::new(name))?;
        entered.map(|(_, inner)| <()>::deserialize(inner)).transpose()?;
        Ok(value)
    }
}
