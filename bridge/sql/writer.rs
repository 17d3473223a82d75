//! Writes files and other data sources.

use std::{fmt, path::Path};

use super::{
    dataframe::DataFrame,
    lossless_text,
    options::{Options, path_text},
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
    /// Replace it.
    Overwrite,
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
}

impl DataFrameWriter {
    pub(super) fn new(frame: DataFrame) -> Self {
        DataFrameWriter {
            frame,
            format: None,
            mode: SaveMode::default(),
            options: Options::default(),
            partition_columns: Vec::new(),
        }
    }

    /// The data source for [`save`](Self::save), with exactly Spark's own defaults.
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
        DataFrameWriter { partition_columns: columns.into_iter().map(Into::into).collect(), ..self }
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
        let (mode, partition_columns) =
            (format!("{:?}", self.mode), self.partition_columns.into_iter().collect());
        self.frame
            .call_in(
                "Writes",
                "save",
                [self.format.into(), mode.into(), self.options.to_value(), partition_columns, path],
            )
            .map(drop)
    }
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
