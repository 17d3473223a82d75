//! The session.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, Mutex},
};

use super::{
    builder::SparkBuilder,
    column::{IntoValue, encode},
    dataframe::DataFrame,
    reader::DataFrameReader,
    sources::IntoBatches,
    transform::names,
};
use crate::{
    error::Result,
    jvm::{Object, Value},
    transfer,
};

/// A Spark session that runs inside this process. Clones share it.
#[derive(Clone)]
pub struct Spark {
    pub(super) session: Object,
    /// The shim's description of this executable on the executors, once it has been shipped.
    pub(super) program: Arc<Mutex<Option<Object>>>,
}

impl Spark {
    /// Starts describing a session.
    pub fn builder() -> SparkBuilder {
        SparkBuilder::default()
    }

    pub(super) fn new(session: Object) -> Spark {
        Spark { session, program: Arc::default() }
    }

    /// Parses and analyses one statement. A command such as `CREATE TABLE` runs at once; a query is lazy.
    pub fn sql(&self, statement: &str) -> Result<DataFrame> {
        self.frame("sql", [statement.into(), Value::Null, Value::Null])
    }

    /// [`sql`](Self::sql) with a value for each `:name`. `IDENTIFIER(:name)` takes a table's or column's name.
    ///
    /// Values of different types go in one list as [`lit`](crate::lit) columns.
    pub fn sql_named(
        &self,
        statement: &str,
        parameters: impl IntoIterator<Item = (impl AsRef<str>, impl IntoValue)>,
    ) -> Result<DataFrame> {
        let (keys, values): (Vec<_>, Vec<_>) =
            parameters.into_iter().map(|(name, value)| (name, value.into_value())).unzip();
        self.frame("sql", [statement.into(), names(keys), encode(&values)?])
    }

    /// [`sql`](Self::sql) with a value for each `?`, in order.
    pub fn sql_positional(
        &self,
        statement: &str,
        parameters: impl IntoIterator<Item = impl IntoValue>,
    ) -> Result<DataFrame> {
        let values: Vec<_> = parameters.into_iter().map(IntoValue::into_value).collect();
        self.frame("sql", [statement.into(), Value::Null, encode(&values)?])
    }

    /// A table or view.
    pub fn table(&self, name: &str) -> Result<DataFrame> {
        self.frame("table", [name.into()])
    }

    /// One `BIGINT` column, `id`, that counts through `ids`.
    pub fn range(&self, ids: Range<i64>) -> Result<DataFrame> {
        self.frame("range", [ids.start.into(), ids.end.into()])
    }

    /// Starts reading files or another data source.
    pub fn read(&self) -> DataFrameReader {
        DataFrameReader::new(self.clone())
    }

    /// A frame over Arrow data: a batch, several batches or a reader.
    ///
    /// Columns of a type that Spark has are not copied. They are kept until no frame or view uses them.
    pub fn create_dataframe<Kind>(&self, data: impl IntoBatches<Kind>) -> Result<DataFrame> {
        let (schema, batches) = data.into_batches()?;
        DataFrame::new(self.clone(), transfer::upload(&self.session, &schema, batches)?)
    }

    /// A setting's value, or its default if it has one.
    pub fn conf(&self, key: &str) -> Result<Option<String>> {
        self.session.call("conf", [key.into()])?.try_into()
    }

    /// Changes a setting for the frames that are built from now on. Spark refuses those fixed at start.
    pub fn set_conf(&self, key: &str, value: impl ToString) -> Result<()> {
        self.session.call("setConf", [key.into(), value.to_string().into()]).map(drop)
    }

    /// Spark's version, such as `4.3.0`.
    pub fn version(&self) -> Result<String> {
        self.session.call("version", [])?.try_into()
    }

    /// Whether the session can still run queries.
    pub fn is_active(&self) -> bool {
        matches!(self.session.call("isActive", []), Ok(Value::Bool(true)))
    }

    /// Ends the session and its running queries. Batches already collected stay valid.
    pub fn stop(&self) -> Result<()> {
        self.session.call("stop", []).map(drop)
    }

    /// Calls a method of one of the shim's objects, with this session as its first argument.
    pub(super) fn call_in(
        &self,
        object: &str,
        method: &'static str,
        rest: impl Into<Vec<Value>>,
    ) -> Result<Value> {
        self.session.call_in(object, method, rest)
    }

    pub(super) fn frame(&self, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<DataFrame> {
        DataFrame::new(self.clone(), self.session.call(method, arguments)?)
    }
}

impl fmt::Debug for Spark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spark").finish_non_exhaustive()
    }
}
