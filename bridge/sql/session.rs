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
    runtime,
    sources::IntoBatches,
    transform::names,
};
use crate::{
    error::Result,
    jvm::{Handle, Object, Value},
    launch::Request,
    transfer,
};

/// A Spark session that runs inside this process. Clones share it.
#[derive(Clone)]
pub struct Spark {
    pub(super) session: Object,
    /// The shim's description of this executable on the executors, once it has been shipped.
    pub(super) program: Arc<Mutex<Option<Object>>>,
    /// What the context was started from.
    request: Arc<Request>,
    /// Closes a child session when its last clone goes.
    _child: Option<Arc<Handle>>,
}

impl Spark {
    /// Starts describing a session.
    pub fn builder() -> SparkBuilder {
        SparkBuilder::default()
    }

    pub(super) fn new(session: Object, request: Request) -> Spark {
        Spark { session, program: Arc::default(), request: Arc::new(request), _child: None }
    }

    /// Another session of the same context.
    pub(super) fn relative(&self, session: Object) -> Spark {
        Spark { session, _child: None, ..self.clone() }
    }

    /// A child session, with its own temporary views, settings and current database.
    ///
    /// It starts with no views, and with a copy of this session's settings and functions. Tables, global views
    /// and cached data are shared. It ends when it is stopped, or when its last clone and frame have gone.
    pub fn new_session(&self) -> Result<Spark> {
        let child: Handle = self.session.call("newSession", [])?.try_into()?;
        let spark = self.relative(Object::clone(&child));
        Ok(Spark { _child: Some(Arc::new(child)), ..spark })
    }

    /// The running context's first session. If the context has stopped or died, it starts again as it was built.
    ///
    /// Frames, views, child sessions and changed settings do not carry over to a new context.
    pub fn reconnect(&self) -> Result<Spark> {
        runtime::connect(Request::clone(&self.request))
    }

    /// Parses and analyses one statement. A command such as `CREATE TABLE` runs at once; a query is lazy.
    pub fn sql(&self, statement: &str) -> Result<DataFrame> {
        self.frame("sql", [statement.into()])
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
        self.frame("sqlNamed", [statement.into(), names(keys), encode(&values)?])
    }

    /// [`sql`](Self::sql) with a value for each `?`, in order.
    pub fn sql_positional(
        &self,
        statement: &str,
        parameters: impl IntoIterator<Item = impl IntoValue>,
    ) -> Result<DataFrame> {
        let values: Vec<_> = parameters.into_iter().map(IntoValue::into_value).collect();
        self.frame("sqlPositional", [statement.into(), encode(&values)?])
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
        DataFrameReader::new(self.clone(), false)
    }

    /// Starts reading a stream. A directory of files needs a [`schema`](DataFrameReader::schema).
    pub fn read_stream(&self) -> DataFrameReader {
        DataFrameReader::new(self.clone(), true)
    }

    /// A frame over a batch, several batches, a reader, or a list of serde rows.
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

    /// Gives a setting its default again.
    pub fn unset_conf(&self, key: &str) -> Result<()> {
        self.session.call("unsetConf", [key.into()]).map(drop)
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
    ///
    /// Stopping the first session ends the context and every child. Stopping a child ends only that one.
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
