//! Transformations of one frame.

use super::{
    column::{Column, IntoColumn, IntoValue, columns, encode, expr},
    dataframe::DataFrame,
    sources::IntoSchema,
};
use crate::{
    error::{Error, Result},
    jvm::Value,
};

pub(super) fn names(names: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    names.into_iter().map(|name| Value::from(name.as_ref())).collect()
}

impl DataFrame {
    /// Calls a method of the shim's `Transformations`.
    pub(super) fn transform(
        &self,
        method: &'static str,
        arguments: impl Into<Vec<Value>>,
    ) -> Result<DataFrame> {
        self.derived(self.call("transform", [method.into(), arguments.into().into()])?)
    }

    /// This frame's column of that name, which tells it from another frame's in a join.
    ///
    /// To join a frame with itself, give each side an [`alias`](Self::alias) and use `col("side.name")`.
    pub fn col(&self, name: &str) -> Column {
        Column::of_frame(self, name)
    }

    /// The columns' names.
    pub fn columns(&self) -> Result<Vec<String>> {
        Ok(self.schema()?.fields().iter().map(|field| field.name().clone()).collect())
    }

    /// Gives the frame a name that qualifies its columns.
    pub fn alias(&self, name: &str) -> Result<DataFrame> {
        self.transform("alias", [name.into()])
    }

    /// These columns and no others.
    pub fn select(&self, selected: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.transform("select", [encode(&columns(selected))?])
    }

    /// [`select`](Self::select) with each column in SQL.
    pub fn select_expr(&self, selected: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        self.select(selected.into_iter().map(expr))
    }

    /// Adds a column, or replaces the one of that name.
    pub fn with_column(&self, name: &str, value: Column) -> Result<DataFrame> {
        self.with_columns([(name, value)])
    }

    /// Adds or replaces several columns at once, which is much quicker than one by one.
    pub fn with_columns(
        &self,
        added: impl IntoIterator<Item = (impl AsRef<str>, Column)>,
    ) -> Result<DataFrame> {
        let (titles, values): (Vec<_>, Vec<_>) = added.into_iter().unzip();
        self.transform("withColumns", [names(titles), encode(&values)?])
    }

    /// Renames a column. It is an error if there is none of that name.
    pub fn with_column_renamed(&self, existing: &str, new: &str) -> Result<DataFrame> {
        self.with_columns_renamed([(existing, new)])
    }

    /// Renames several columns at once, so two can swap names.
    pub fn with_columns_renamed(
        &self,
        renamed: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<DataFrame> {
        let (existing, new): (Vec<_>, Vec<_>) = renamed.into_iter().unzip();
        self.transform("withColumnsRenamed", [names(existing), names(new)])
    }

    /// Reorders, drops and casts columns, by name, to match `schema`. A nullable column that is missing is null.
    pub fn to(&self, schema: impl IntoSchema) -> Result<DataFrame> {
        self.transform("to", [self.spark.schema_json(schema)?.into()])
    }

    /// Renames every column, by position.
    pub fn to_df(&self, titles: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        self.transform("toDF", [names(titles)])
    }

    /// Removes columns. Those that the frame lacks are ignored.
    pub fn drop(&self, dropped: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.transform("drop", [encode(&columns(dropped))?])
    }

    /// The rows for which `condition` is true.
    pub fn filter(&self, condition: Column) -> Result<DataFrame> {
        self.transform("filter", [encode(&[condition])?])
    }

    /// Sorts all rows; see [`Column::desc`].
    pub fn order_by(&self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.transform("sort", [encode(&columns(keys))?, true.into()])
    }

    /// Sorts each partition by itself.
    pub fn sort_within_partitions(
        &self,
        keys: impl IntoIterator<Item = impl IntoColumn>,
    ) -> Result<DataFrame> {
        self.transform("sort", [encode(&columns(keys))?, false.into()])
    }

    /// The first `rows` rows.
    pub fn limit(&self, rows: u32) -> Result<DataFrame> {
        self.transform("limit", [i64::from(rows).into()])
    }

    /// All but the first `rows` rows.
    pub fn offset(&self, rows: u32) -> Result<DataFrame> {
        self.transform("offset", [i64::from(rows).into()])
    }

    /// One of each set of equal rows.
    pub fn distinct(&self) -> Result<DataFrame> {
        self.transform("distinct", [])
    }

    /// Any one row for each value of `keys`.
    pub fn drop_duplicates(&self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        self.transform("dropDuplicates", [names(keys)])
    }

    /// Turns the `values` columns into rows of a name and a value, repeating `ids` in each.
    pub fn unpivot(
        &self,
        ids: impl IntoIterator<Item = impl IntoColumn>,
        values: impl IntoIterator<Item = impl IntoColumn>,
        name_column: &str,
        value_column: &str,
    ) -> Result<DataFrame> {
        self.transform(
            "unpivot",
            [encode(&columns(ids))?, encode(&columns(values))?, name_column.into(), value_column.into()],
        )
    }

    /// Shuffles the rows evenly into this many partitions.
    pub fn repartition(&self, partitions: u32) -> Result<DataFrame> {
        self.repartition_by(partitions, [""; 0])
    }

    /// Shuffles rows with equal `keys` into the same partition.
    pub fn repartition_by(
        &self,
        partitions: u32,
        keys: impl IntoIterator<Item = impl IntoColumn>,
    ) -> Result<DataFrame> {
        self.transform("repartition", [i64::from(partitions).into(), encode(&columns(keys))?, false.into()])
    }

    /// Shuffles the rows into partitions that hold consecutive ranges of `keys`.
    pub fn repartition_by_range(
        &self,
        partitions: u32,
        keys: impl IntoIterator<Item = impl IntoColumn>,
    ) -> Result<DataFrame> {
        let keys = columns(keys);
        if keys.is_empty() {
            return Err(Error::InvalidArgument("repartition_by_range needs at least one key".to_owned()));
        }
        self.transform("repartition", [i64::from(partitions).into(), encode(&keys)?, true.into()])
    }

    /// Merges partitions, without a shuffle, until there are at most this many.
    pub fn coalesce(&self, partitions: u32) -> Result<DataFrame> {
        self.transform("coalesce", [i64::from(partitions).into()])
    }

    /// Gives the planner a join hint: `broadcast`, `merge`, `shuffle_hash` or `shuffle_replicate_nl`.
    pub fn hint(&self, name: &str) -> Result<DataFrame> {
        self.hint_with(name, [0; 0])
    }

    /// A hint with parameters, such as `hint_with("rebalance", [col("day")])`.
    pub fn hint_with(
        &self,
        name: &str,
        parameters: impl IntoIterator<Item = impl IntoValue>,
    ) -> Result<DataFrame> {
        let parameters: Vec<_> = parameters.into_iter().map(IntoValue::into_value).collect();
        self.transform("hint", [name.into(), encode(&parameters)?])
    }
}
