//! Writes files, tables and other data sources.

use std::{fmt, path::Path};

use super::{
    column::{Column, encode},
    dataframe::DataFrame,
    lossless_text,
    options::{Options, path_text},
    transform::names,
};
use crate::{error::Result, jvm::Value};

/// What a write does when its target exists.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SaveMode {
    /// Fail, and leave the target alone.
    #[default]
    ErrorIfExists,
    /// Add to it.
    Append,
    /// Replace the partitions that the frame has rows for, or every row if there are no partitions.
    ///
    /// Other partitions stay, and a table keeps its columns, format and location.
    Overwrite,
    /// Write as though it did not exist: all its partitions go, and so does a table's definition.
    Replace,
    /// Leave it alone, and succeed.
    Ignore,
}

/// Describes a write, made by [`DataFrame::write`]. A path names a directory, which gets a file per partition.
#[derive(Clone)]
#[must_use]
pub struct DataFrameWriter {
    frame: DataFrame,
    format: Option<String>,
    mode: SaveMode,
    options: Options,
    partition_columns: Vec<String>,
    bucket_count: Option<u32>,
    bucket_columns: Vec<String>,
    sort_columns: Vec<String>,
}

impl DataFrameWriter {
    pub(super) fn new(frame: DataFrame) -> Self {
        DataFrameWriter {
            frame,
            format: None,
            mode: SaveMode::default(),
            options: Options::default(),
            partition_columns: Vec::new(),
            bucket_count: None,
            bucket_columns: Vec::new(),
            sort_columns: Vec::new(),
        }
    }

    /// The data source for [`save`](Self::save) or a new table, with exactly Spark's own defaults.
    pub fn format(self, format: &str) -> Self {
        DataFrameWriter { format: Some(format.to_owned()), ..self }
    }

    /// What to do if the target exists. The default is to fail.
    pub fn mode(self, mode: SaveMode) -> Self {
        DataFrameWriter { mode, ..self }
    }

    /// Sets one of the data source's options.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.set(name, value);
        self
    }

    /// Sets several options.
    pub fn options(self, options: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>) -> Self {
        options.into_iter().fold(self, |writer, (name, value)| writer.option(name.as_ref(), value))
    }

    /// Writes a subdirectory for each value of these columns.
    pub fn partition_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        DataFrameWriter { partition_columns: owned(columns), ..self }
    }

    /// Hashes a new table's rows into `count` buckets, so that joins on these columns need no shuffle.
    pub fn bucket_by(self, count: u32, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        DataFrameWriter { bucket_count: Some(count), bucket_columns: owned(columns), ..self }
    }

    /// Sorts each file of a [bucketed](Self::bucket_by) table.
    pub fn sort_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        DataFrameWriter { sort_columns: owned(columns), ..self }
    }

    /// Makes a table of the rows. If it exists, `Append` and `Overwrite` act as in [`insert_into`](Self::insert_into).
    pub fn save_as_table(self, table: &str) -> Result<()> {
        self.frame.call_in("TableWrites", "saveAsTable", [self.description(), table.into()]).map(drop)
    }

    /// Adds the rows to a table, or with [`SaveMode::Overwrite`] replaces the partitions that they fall in.
    ///
    /// Columns and nested fields are matched by name. A missing or extra one is an error.
    pub fn insert_into(self, table: &str) -> Result<()> {
        self.frame.call_in("TableWrites", "insertInto", [self.description(), table.into()]).map(drop)
    }

    /// Deletes a table's rows for which `condition` is true and adds the frame's, in one commit.
    ///
    /// The table must be of a format such as Iceberg. The mode plays no part.
    pub fn overwrite_where(self, table: &str, condition: Column) -> Result<()> {
        let arguments = [self.description(), table.into(), encode(&[condition])?];
        self.frame.call_in("TableWrites", "overwriteWhere", arguments).map(drop)
    }

    /// Writes a database's table. Options such as `user` and `password` go to the driver.
    pub fn jdbc(self, url: &str, table: &str) -> Result<()> {
        self.format("jdbc").option("url", url).option("dbtable", table).save_source()
    }

    /// Writes to a path.
    pub fn save(self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path_text(path.as_ref())?)
    }

    /// Writes to a source that takes no path, such as JDBC.
    pub fn save_source(self) -> Result<()> {
        self.write(Value::Null)
    }

    /// Writes Parquet.
    pub fn parquet(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("parquet").save(path)
    }

    /// Writes ORC.
    pub fn orc(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("orc").save(path)
    }

    /// Writes a frame of one string column as lines.
    pub fn text(self, path: impl AsRef<Path>) -> Result<()> {
        self.format("text").save(path)
    }

    /// Writes one JSON object per line, with timestamps to the microsecond.
    pub fn json(mut self, path: impl AsRef<Path>) -> Result<()> {
        self.options.set_defaults(&lossless_text::TIMESTAMPS);
        self.format("json").save(path)
    }

    /// Writes CSV as [`DataFrameReader::csv`](crate::DataFrameReader::csv) reads it.
    pub fn csv(mut self, path: impl AsRef<Path>) -> Result<()> {
        self.frame = lossless_text::csv(&self.frame, &mut self.options, &self.partition_columns)?;
        self.format("csv").save(path)
    }

    fn write(self, path: Value) -> Result<()> {
        self.frame.call_in("Writes", "save", [self.description(), path]).map(drop)
    }

    /// What the shim's `Write` reads.
    fn description(&self) -> Value {
        Value::List(vec![
            self.format.clone().into(),
            format!("{:?}", self.mode).into(),
            self.options.to_value(),
            names(&self.partition_columns),
            self.bucket_count.map(i64::from).into(),
            names(&self.bucket_columns),
            names(&self.sort_columns),
        ])
    }
}

fn owned(columns: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    columns.into_iter().map(Into::into).collect()
}

// Shows no options: some are secrets.
impl fmt::Debug for DataFrameWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataFrameWriter")
            .field("format", &self.format)
            .field("mode", &self.mode)
            .finish_non_exhaustive()
    }
}
