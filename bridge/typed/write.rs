//! The serializer: one value into a builder.

use std::{
    any::type_name_of_val,
    fmt::{self, Write},
    mem, ptr,
};

use arrow::datatypes::DataType;
use serde::ser::{
    Impossible, Serialize, SerializeMap, SerializeSeq, SerializeStruct, SerializeTuple, SerializeTupleStruct,
    Serializer,
};

use super::{
    bind::find,
    builder::Builder,
    fault::{Fault, children, sql_fields},
};

type Written = Result<(), Fault>;
type Refused = Result<Impossible<(), Fault>, Fault>;

impl Builder {
    /// Writes a value, and names this column in any error.
    #[inline]
    pub fn write(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        value.serialize(&mut *self).map_err(|fault| fault.within(self.field.name()))
    }

    fn open(&mut self, what: &str, fits: impl Fn(&DataType) -> bool) -> Result<Parts<'_>, Fault> {
        if fits(self.field.data_type()) { Ok(Parts { whole: self, next: 0 }) } else { Err(self.refuse(what)) }
    }

    fn refuse_variant<T>(&self, name: &str, variant: &str) -> Result<T, Fault> {
        Err(self.refuse(format_args!("{name}::{variant}, which holds data,")))
    }
}

macro_rules! numbers {
    ($($write:ident: $($method:ident($type:ty))*;)*) => {$($(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.$write(value.into(), type_name_of_val(&value))
        }
    )*)*};
}

impl<'a> Serializer for &'a mut Builder {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeTupleVariant = Impossible<(), Fault>;
    type SerializeStructVariant = Impossible<(), Fault>;

    numbers! {
        integer: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
            serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64);
        float: serialize_f32(f32) serialize_f64(f64);
    }

    fn serialize_u128(self, value: u128) -> Written {
        let signed = value.try_into().map_err(|_| self.refuse(format_args!("the u128 {value}")))?;
        self.integer(signed, "u128")
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.boolean(value)
    }

    fn serialize_char(self, value: char) -> Written {
        self.text(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Written {
        self.text(value)
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Written {
        let mut text = mem::take(&mut self.scratch);
        text.clear();
        let written = write!(text, "{value}").map_err(Fault::new).and_then(|()| self.text(&text));
        self.scratch = text;
        written
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        self.binary(value)
    }

    fn serialize_none(self) -> Written {
        self.null()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        self.null()
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.null()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.text(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Fault> {
        self.open("a sequence", |column| matches!(column, DataType::List(_) | DataType::Binary))
    }

    #[inline]
    fn serialize_tuple(self, length: usize) -> Result<Parts<'a>, Fault> {
        match self.field.data_type() {
            DataType::Struct(fields) if fields.len() == length => Ok(Parts { whole: self, next: 0 }),
            DataType::List(_) | DataType::Binary | DataType::Duration(_) => {
                Ok(Parts { whole: self, next: 0 })
            }
            _ => Err(self.refuse(format_args!("a tuple of {length}"))),
        }
    }

    fn serialize_tuple_struct(self, _: &str, length: usize) -> Result<Parts<'a>, Fault> {
        self.serialize_tuple(length)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts<'a>, Fault> {
        self.open("a map", |column| matches!(column, DataType::Map(..)))
    }

    #[inline]
    fn serialize_struct(self, name: &str, _: usize) -> Result<Parts<'a>, Fault> {
        self.open(name, |column| match column {
            DataType::Duration(_) => name == "Duration",
            other => matches!(other, DataType::Struct(_)),
        })
    }

    fn serialize_newtype_variant<T: ?Sized>(self, name: &str, _: u32, variant: &str, _: &T) -> Written {
        self.refuse_variant(name, variant)
    }

    fn serialize_tuple_variant(self, name: &str, _: u32, variant: &str, _: usize) -> Refused {
        self.refuse_variant(name, variant)
    }

    fn serialize_struct_variant(self, name: &str, _: u32, variant: &str, _: usize) -> Refused {
        self.refuse_variant(name, variant)
    }
}

/// A value that is being written part by part.
pub(super) struct Parts<'a> {
    whole: &'a mut Builder,
    next: usize,
}

impl Parts<'_> {
    #[inline]
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Written {
        let child =
            self.whole.children.get_mut(self.next).ok_or_else(|| Fault::new("it has too many parts"))?;
        child.write(value)?;
        self.next += usize::from(matches!(self.whole.field.data_type(), DataType::Struct(_)));
        Ok(())
    }

    /// Makes the child of this name the next.
    fn seek(&mut self, name: &'static str) -> Written {
        if let Some(known) = self.whole.children.iter().position(|child| ptr::eq(child.member, name)) {
            self.next = known;
            return Ok(());
        }
        let fields = children(self.whole.field.data_type());
        let absent = || {
            Fault::new(format_args!("the Rust type writes it, but the columns are: {}", sql_fields(fields)))
        };
        self.next = find(&[name], fields)?.ok_or_else(absent)?;
        self.whole.children[self.next].member = name;
        Ok(())
    }
}

macro_rules! sequences {
    ($($trait:ident: $method:ident),*) => {$(
        impl $trait for Parts<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.element(value)
            }

            fn end(self) -> Written {
                self.whole.close()
            }
        }
    )*};
}

sequences!(SerializeSeq: serialize_element, SerializeTuple: serialize_element, SerializeTupleStruct: serialize_field);

impl SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.whole.children[0].write(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.whole.children[1].write(value)
    }

    fn end(self) -> Written {
        self.whole.close()
    }
}

impl SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        if let DataType::Struct(_) = self.whole.field.data_type() {
            if !self.whole.children.get(self.next).is_some_and(|child| ptr::eq(child.member, name)) {
                self.seek(name).map_err(|fault| fault.within(name))?;
            }
            if self.whole.children[self.next].len() > self.whole.len() {
                return Err(Fault::new("the name is ambiguous: two fields match one column").within(name));
            }
        }
        self.element(value)
    }

    fn end(self) -> Written {
        self.whole.close()
    }
}
