//! Defines a table without writing rows to it.

use std::{fmt, path::Path};

use super::catalog::Catalog;
use crate::{
    error::Result,
    jvm::Value,
    sql::{
        dataframe::DataFrame,
        options::{Options, path_text},
        sources::IntoSchema,
    },
};

/// Describes a new table, made by [`Catalog::create_table`].
#[must_use]
pub struct TableBuilder {
    catalog: Catalog,
    name: String,
    format: Option<String>,
    schema: Option<Result<String>>,
    description: String,
    options: Options,
}

impl TableBuilder {
    pub(super) fn new(catalog: Catalog, name: &str) -> Self {
        TableBuilder {
            catalog,
            name: name.to_owned(),
            format: None,
            schema: None,
            description: String::new(),
            options: Options::default(),
        }
    }

    /// The data source, with exactly Spark's own defaults. The default is Parquet.
    pub fn format(self, format: &str) -> Self {
        TableBuilder { format: Some(format.to_owned()), ..self }
    }

    /// The columns. Without them, they are inferred from the files.
    pub fn schema(self, schema: impl IntoSchema) -> Self {
        TableBuilder { schema: Some(self.catalog.spark.schema_json(schema)), ..self }
    }

    /// The table's comment.
    pub fn description(self, description: &str) -> Self {
        TableBuilder { description: description.to_owned(), ..self }
    }

    /// Sets one of the data source's options.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.set(name, value);
        self
    }

    /// Creates an empty managed table, or one over a source that takes no path, and returns its rows.
    pub fn create(self) -> Result<DataFrame> {
        let arguments: [Value; 5] = [
            self.name.into(),
            self.format.into(),
            self.schema.transpose()?.into(),
            self.description.into(),
            self.options.to_value(),
        ];
        DataFrame::new(self.catalog.spark.clone(), self.catalog.call("createTable", arguments)?)
    }

    /// Creates an external table over the files and partitions in `path`, and returns its rows.
    pub fn create_at(self, path: impl AsRef<Path>) -> Result<DataFrame> {
        self.option("path", String::try_from(path_text(path.as_ref())?)?).create()
    }
}

// Shows no options: some are secrets.
impl fmt::Debug for TableBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableBuilder").field("name", &self.name).finish_non_exhaustive()
    }
}
