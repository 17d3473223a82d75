//! Arguments and results of JVM calls, and how they cross to the shim's `JavaValues`.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fmt,
    sync::Arc,
};

use crate::{
    error::{Error, Result},
    jvm::{Object, Value},
    sql::{Column, DataFrame, Spark, column::encode},
};

/// Both sides recurse once per level.
const MAX_DEPTH: usize = 64;

/// An argument or a result of a JVM call. Make arguments with [`args!`](crate::args), and read results with
/// [`get`](Self::get).
///
/// A result is null, a boolean, a number, a string or an [`Object`](Self::Object).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum JavaValue {
    /// `null`, `void`, and as an argument Scala's `None`.
    Null,
    /// A `boolean`.
    Boolean(bool),
    /// A `byte`.
    Byte(i8),
    /// A `short`.
    Short(i16),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A `String`, a `char`, and as an argument the name of a Java enum's constant.
    String(String),
    /// A `byte[]`.
    Bytes(Vec<u8>),
    /// The array, `Seq`, `List`, `Set` or Scala tuple that a parameter takes.
    List(Vec<JavaValue>),
    /// The Scala or Java `Map` that a parameter takes.
    Map(Vec<(JavaValue, JavaValue)>),
    /// A `Dataset<Row>`.
    DataFrame(DataFrame),
    /// A `Column`.
    Column(Column),
    /// Any other object.
    Object(JavaObject),
}

/// A reference to an object in the JVM. It keeps the frames and columns that the object was made from.
#[derive(Clone)]
pub struct JavaObject {
    pub(super) handle: Object,
    pub(super) origin: Origin,
}

impl fmt::Debug for JavaObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.handle.call("className", []).and_then(String::try_from);
        write!(f, "JavaObject({})", class.as_deref().unwrap_or("of a stopped session"))
    }
}

/// What went into a call. Its result may refer to their uploads and jobs, where the shim cannot see.
#[derive(Clone)]
pub(super) struct Origin {
    pub spark: Arc<Spark>,
    /// By address, so that each is kept once.
    inputs: BTreeMap<usize, Arc<JavaValue>>,
}

impl Origin {
    pub fn new(spark: &Spark) -> Origin {
        Origin { spark: Arc::new(spark.clone()), inputs: BTreeMap::new() }
    }

    /// The argument as the shim takes it.
    pub fn send(&mut self, value: JavaValue) -> Result<Value> {
        self.send_at(value, 0)
    }

    fn send_at(&mut self, value: JavaValue, depth: usize) -> Result<Value> {
        if depth > MAX_DEPTH {
            return Err(Error::InvalidArgument(format!(
                "an argument nests more than {MAX_DEPTH} levels deep"
            )));
        }
        let number = |kind, bits| Value::Longs(vec![kind, bits]);
        let mut tagged = |tag: &str, items: &mut dyn Iterator<Item = JavaValue>| {
            [Ok(tag.into())].into_iter().chain(items.map(|item| self.send_at(item, depth + 1))).collect()
        };
        Ok(match value {
            JavaValue::Null => Value::Null,
            JavaValue::Boolean(value) => value.into(),
            JavaValue::Byte(value) => number(0, value.into()),
            JavaValue::Short(value) => number(1, value.into()),
            JavaValue::Int(value) => number(2, value.into()),
            JavaValue::Long(value) => value.into(),
            JavaValue::Float(value) => number(3, value.to_bits().into()),
            JavaValue::Double(value) => number(4, value.to_bits() as i64),
            JavaValue::String(text) => text.into(),
            JavaValue::Bytes(bytes) => bytes.into(),
            JavaValue::List(items) => return tagged("list", &mut items.into_iter()),
            JavaValue::Map(entries) => {
                return tagged("map", &mut entries.into_iter().flat_map(<[_; 2]>::from));
            }
            JavaValue::DataFrame(ref frame) => self.keeping(frame.object().into(), value),
            JavaValue::Column(ref column) => {
                self.keeping(vec!["column".into(), encode(std::slice::from_ref(column))?].into(), value)
            }
            JavaValue::Object(object) => {
                self.inputs.extend(object.origin.inputs);
                object.handle.into()
            }
        })
    }

    fn keeping(&mut self, sent: Value, input: JavaValue) -> Value {
        let input = Arc::new(input);
        self.inputs.insert(Arc::as_ptr(&input).addr(), input);
        sent
    }

    pub fn frames(&self) -> Value {
        let frame = |input: &Arc<JavaValue>| {
            if let JavaValue::DataFrame(frame) = &**input { Some(frame.object()) } else { None }
        };
        self.inputs.values().filter_map(frame).collect()
    }

    /// Reads a result.
    pub fn receive(&self, value: Value) -> Result<JavaValue> {
        Ok(match value {
            Value::Null => JavaValue::Null,
            Value::Bool(value) => JavaValue::Boolean(value),
            Value::Int(value) => JavaValue::Long(value),
            Value::Text(text) => JavaValue::String(text),
            Value::Bytes(bytes) => JavaValue::Bytes(bytes),
            Value::List(items) => {
                JavaValue::List(items.into_iter().map(|item| self.receive(item)).collect::<Result<_>>()?)
            }
            Value::Object(handle) => JavaValue::Object(JavaObject { handle, origin: self.clone() }),
            Value::Longs(number) => match number[..] {
                [0, bits] => JavaValue::Byte(bits as i8),
                [1, bits] => JavaValue::Short(bits as i16),
                [2, bits] => JavaValue::Int(bits as i32),
                [3, bits] => JavaValue::Float(f32::from_bits(bits as u32)),
                [4, bits] => JavaValue::Double(f64::from_bits(bits as u64)),
                _ => return Err(Error::internal("a number has no known kind")),
            },
        })
    }
}

/// The arguments of a JVM call, each converted by [`JavaValue::from`]: `args![10, "text", &frame]`.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        [$($crate::JavaValue::from($argument)),*]
    };
}

macro_rules! arguments {
    ($($variant:ident: $($type:ty),* => |$value:ident| $convert:expr;)*) => {$($(
        impl From<$type> for JavaValue {
            fn from($value: $type) -> JavaValue {
                JavaValue::$variant($convert)
            }
        }
    )*)*};
}

arguments! {
    Boolean: bool => |value| value;
    Byte: i8 => |value| value;
    Short: i16 => |value| value;
    Int: i32 => |value| value;
    Int: u16 => |value| value.into();
    Long: i64 => |value| value;
    Long: u32 => |value| value.into();
    Float: f32 => |value| value;
    Double: f64 => |value| value;
    String: String => |value| value;
    String: &str, &String, char => |value| value.into();
    Bytes: Vec<u8> => |value| value;
    Bytes: &[u8] => |value| value.into();
    DataFrame: DataFrame, &DataFrame => |frame| frame.to_owned();
    Column: Column, &Column => |column| column.to_owned();
    Object: JavaObject, &JavaObject => |object| object.to_owned();
}

impl From<&JavaValue> for JavaValue {
    fn from(value: &JavaValue) -> JavaValue {
        value.clone()
    }
}

/// A parameter that is Scala's `Option` gets `Some` or `None`, and any other gets the value or null.
impl<T: Into<JavaValue>> From<Option<T>> for JavaValue {
    fn from(value: Option<T>) -> JavaValue {
        value.map_or(JavaValue::Null, Into::into)
    }
}

macro_rules! collections {
    ($($variant:ident: $([$($generics:tt)*] $type:ty),* => $convert:expr;)*) => {$($(
        impl<$($generics)*> From<$type> for JavaValue {
            fn from(items: $type) -> JavaValue {
                JavaValue::$variant(items.into_iter().map($convert).collect())
            }
        }
    )*)*};
}

collections! {
    List: [T: Into<JavaValue>] Vec<T>, [T: Into<JavaValue>, const N: usize] [T; N],
        [T: Into<JavaValue>, S] HashSet<T, S>, [T: Into<JavaValue>] BTreeSet<T> => Into::into;
    Map: [K: Into<JavaValue>, V: Into<JavaValue>, S] HashMap<K, V, S>,
        [K: Into<JavaValue>, V: Into<JavaValue>] BTreeMap<K, V> => |(key, value)| (key.into(), value.into());
}

impl<T: Clone + Into<JavaValue>> From<&[T]> for JavaValue {
    fn from(items: &[T]) -> JavaValue {
        items.to_vec().into()
    }
}

impl<A: Into<JavaValue>, B: Into<JavaValue>> From<(A, B)> for JavaValue {
    fn from((first, second): (A, B)) -> JavaValue {
        JavaValue::List(vec![first.into(), second.into()])
    }
}
