//! Constructors, methods and fields.

use super::value::{JavaObject, JavaValue, Origin};
use crate::{
    error::{Error, Result},
    jvm::{Object, Value},
    sql::Spark,
};

/// The way into the session's JVM, from [`Spark::jvm`]. It sees Spark, the JDK and every added jar.
#[derive(Debug, Clone)]
pub struct Jvm(pub(super) Spark);

/// A Java class or a Scala object, from [`Jvm::class`].
#[derive(Debug, Clone)]
pub struct JavaClass(JavaObject);

impl Spark {
    /// Calls into the JVM.
    pub fn jvm(&self) -> Jvm {
        Jvm(self.clone())
    }
}

impl Jvm {
    /// A class, a Scala object, or a class with its companion, by its full name.
    pub fn class(&self, name: &str) -> Result<JavaClass> {
        self.object_from("findClass", [name.into()]).map(JavaClass)
    }

    /// The session's `SparkSession`.
    pub fn session(&self) -> Result<JavaObject> {
        self.object_from("sparkSession", [])
    }

    /// The `SparkContext`. Calling its `stop` does nothing; use [`Spark::stop`].
    pub fn context(&self) -> Result<JavaObject> {
        self.object_from("sparkContext", [])
    }

    /// A Rust value as an object whose methods can be called: a `String`, an `ArrayList`, a `Dataset` and so on.
    pub fn object(&self, value: impl Into<JavaValue>) -> Result<JavaObject> {
        let mut origin = Origin::new(&self.0);
        let handle = self.0.call_in("JavaObjects", "box", [origin.send(value.into())?])?.try_into()?;
        Ok(JavaObject { handle, origin })
    }

    fn object_from(&self, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<JavaObject> {
        let handle: Object = self.0.call_in("JavaObjects", method, arguments)?.try_into()?;
        Ok(JavaObject { handle, origin: Origin::new(&self.0) })
    }
}

impl JavaObject {
    /// Calls the most specific public method of that name that takes the arguments.
    ///
    /// Trailing arguments may be left to Scala's defaults, or be gathered into varargs. Operators go by their
    /// Scala names, such as `+`. An ambiguous call is an error that lists the candidates.
    pub fn call(&self, method: &str, arguments: impl IntoIterator<Item = JavaValue>) -> Result<JavaValue> {
        self.invoke("call", method, arguments)
    }

    /// Reads a public field, or a Scala `val` or `var`.
    pub fn field(&self, name: &str) -> Result<JavaValue> {
        self.origin.receive(self.handle.call("field", [name.into()])?)
    }

    /// Sets a public field, or a Scala `var`.
    pub fn set_field(&self, name: &str, value: impl Into<JavaValue>) -> Result<()> {
        self.invoke("setField", name, [value.into()]).map(drop)
    }

    /// The full name of the object's class.
    pub fn class_name(&self) -> Result<String> {
        self.handle.call("className", [])?.try_into()
    }

    fn invoke(
        &self,
        action: &'static str,
        name: &str,
        arguments: impl IntoIterator<Item = JavaValue>,
    ) -> Result<JavaValue> {
        let mut origin = self.origin.clone();
        let arguments =
            arguments.into_iter().map(|argument| origin.send(argument)).collect::<Result<Value>>()?;
        origin.receive(self.handle.call(action, [name.into(), arguments])?)
    }
}

impl JavaValue {
    /// [`JavaObject::call`] on a result, so that calls chain.
    pub fn call(&self, method: &str, arguments: impl IntoIterator<Item = JavaValue>) -> Result<JavaValue> {
        self.receiver(method)?.call(method, arguments)
    }

    /// [`JavaObject::field`] on a result.
    pub fn field(&self, name: &str) -> Result<JavaValue> {
        self.receiver(name)?.field(name)
    }

    fn receiver(&self, member: &str) -> Result<&JavaObject> {
        match self {
            JavaValue::Object(object) => Ok(object),
            JavaValue::Null => Err(Error::InvalidArgument(format!("cannot use `{member}` of null"))),
            other => Err(Error::InvalidArgument(format!(
                "cannot use `{member}` of {other:?}, which is a Rust value; pass it to jvm().object() first"
            ))),
        }
    }
}

impl JavaClass {
    /// Calls a constructor, chosen as [`JavaObject::call`] chooses a method.
    pub fn construct(&self, arguments: impl IntoIterator<Item = JavaValue>) -> Result<JavaObject> {
        self.0.invoke("construct", "<init>", arguments)?.get()
    }

    /// Calls a static method, or a method of the Scala object, chosen as by [`JavaObject::call`].
    pub fn call(&self, method: &str, arguments: impl IntoIterator<Item = JavaValue>) -> Result<JavaValue> {
        self.0.call(method, arguments)
    }

    /// Reads a static field, or a `val` or `var` of the Scala object.
    pub fn field(&self, name: &str) -> Result<JavaValue> {
        self.0.field(name)
    }

    /// Sets a static field, or a `var` of the Scala object.
    pub fn set_field(&self, name: &str, value: impl Into<JavaValue>) -> Result<()> {
        self.0.set_field(name, value)
    }

    /// The Scala object itself, to pass as an argument.
    pub fn scala_object(&self) -> Result<JavaObject> {
        self.0.origin.receive(self.0.handle.call("scalaObject", [])?)?.get()
    }

    /// The `java.lang.Class`, to pass as an argument.
    pub fn class_object(&self) -> Result<JavaObject> {
        self.0.origin.receive(self.0.handle.call("classObject", [])?)?.get()
    }
}
