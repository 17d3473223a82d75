//! Adds JVM code to a running session.

use std::path::Path;

use super::value::JavaValue;
use crate::{
    args,
    error::Result,
    sql::{Spark, options::path_text},
};

impl Spark {
    /// Adds a jar to the driver and the executors, for every session and thread: a path, a URL, or
    /// `ivy://group:artifact:version`.
    ///
    /// The file may be deleted afterwards. Adding it again does nothing, and is an error if it has changed.
    pub fn add_jar(&self, jar: impl AsRef<Path>) -> Result<()> {
        self.call_in("JvmFunctions", "addJar", [path_text(jar.as_ref())?]).map(drop)
    }

    /// Names a class for SQL and [`call_function`](crate::functions::call_function): one of Spark's `UDF0` to
    /// `UDF22`, a `UserDefinedAggregateFunction`, or a Hive UDF, UDAF or UDTF.
    ///
    /// `return_type` is DDL, for a `UDF0` to `UDF22` whose Java type does not tell it, such as `Row`.
    pub fn register_java_function(&self, name: &str, class: &str, return_type: Option<&str>) -> Result<()> {
        self.call_in("JvmFunctions", "registerClass", [name.into(), class.into(), return_type.into()])
            .map(drop)
    }

    /// Names a `UserDefinedFunction`, as Scala's `udf(...)` and `udaf(...)` make them.
    pub fn register_scala_function(&self, name: &str, function: impl Into<JavaValue>) -> Result<()> {
        self.jvm().session()?.call("udf", [])?.call("register", args![name, function.into()]).map(drop)
    }
}
