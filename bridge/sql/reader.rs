//! Reads files and other data sources.

use std::{fmt, path::Path};

use arrow::datatypes::SchemaRef;

use super::{
    dataframe::DataFrame,
    options::{Options, path_text},
    session::Spark,
    sources::IntoSchema,
};
use crate::{error::Result, jvm::Value, transfer};

/// Describes what to read, made by [`Spark::read`] or [`Spark::read_stream`]. A path may be a file, a directory, a glob or a URL.
#[derive(Clone)]
#[must_use]
pub struct DataFrameReader {
    pub(super) spark: Spark,
    pub(super) streaming: bool,
    format: Option<String>,
    pub(super) schema: Option<Result<SchemaRef>>,
    pub(super) options: Options,
}

impl DataFrameReader {
    pub(super) fn new(spark: Spark, streaming: bool) -> Self {
        DataFrameReader { spark, streaming, format: None, schema: None, options: Options::default() }
    }

    /// The data source for [`load`](Self::load), with exactly Spark's own defaults.
    pub fn format(self, format: &str) -> Self {
        DataFrameReader { format: Some(format.to_owned()), ..self }
    }

    /// The columns to expect, instead of those that the source reports or infers.
    pub fn schema(self, schema: impl IntoSchema) -> Self {
        DataFrameReader { schema: Some(schema.into_schema(&self.spark)), ..self }
    }

    /// Sets one of the data source's options.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.set(name, value);
        self
    }

    /// Sets several options.
    pub fn options(self, options: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>) -> Self {
        options.into_iter().fold(self, |reader, (name, value)| reader.option(name.as_ref(), value))
    }

    /// Reads one path.
    pub fn load(self, path: impl AsRef<Path>) -> Result<DataFrame> {
        self.load_all([path])
    }

    /// Reads a source that takes no path, such as JDBC.
    pub fn load_source(self) -> Result<DataFrame> {
        self.load_all([""; 0])
    }

    /// Reads several paths as one frame.
    pub fn load_all(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<DataFrame> {
        let paths: Value = paths.into_iter().map(|path| path_text(path.as_ref())).collect::<Result<_>>()?;
        self.read("load", paths)
    }

    /// Reads a table, with options such as a snapshot's version.
    pub fn table(self, name: &str) -> Result<DataFrame> {
        self.read("table", name.into())
    }

    /// Reads a database's table through JDBC. The name is put into the database's SQL as it is.
    ///
    /// `user`, `password` and `driver` are options, and the driver's jar is one of the builder's
    /// [`jars`](crate::SparkBuilder::jars) or [`packages`](crate::SparkBuilder::packages).
    pub fn jdbc(self, url: &str, table: &str) -> Result<DataFrame> {
        self.format("jdbc").option("url", url).option("dbtable", table).load_source()
    }

    fn read(self, method: &'static str, source: Value) -> Result<DataFrame> {
        let schema = self.schema.map(|schema| transfer::schema_to_json(&*schema?)).transpose()?;
        let arguments =
            [self.streaming.into(), self.format.into(), schema.into(), self.options.to_value(), source];
        DataFrame::new(self.spark.clone(), self.spark.call_in("Reads", method, arguments)?)
    }

    /// Reads Parquet.
    pub fn parquet(self, path: impl AsRef<Path>) -> Result<DataFrame> {
        self.format("parquet").load(path)
    }

    /// Reads ORC.
    pub fn orc(self, path: impl AsRef<Path>) -> Result<DataFrame> {
        self.format("orc").load(path)
    }

    /// Reads lines of text into one column, `value`.
    pub fn text(self, path: impl AsRef<Path>) -> Result<DataFrame> {
        self.format("text").load(path)
    }
}

// Shows no options: some are secrets.
impl fmt::Debug for DataFrameReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataFrameReader").field("format", &self.format).finish_non_exhaustive()
    }
}
