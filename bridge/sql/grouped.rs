//! Grouping and aggregation.

use super::{
    column::{Column, IntoColumn, Literal, columns, encode, lit},
    dataframe::DataFrame,
    functions,
};
use crate::{
    error::{Error, Result},
    jvm::Value,
};

/// A frame with grouping keys, waiting for its aggregates or for a function over its groups.
#[derive(Debug, Clone)]
#[must_use]
pub struct GroupedData {
    frame: DataFrame,
    grouping: &'static str,
    keys: Vec<Column>,
    /// Empty, or the pivot column followed by its values.
    pivot: Vec<Column>,
    /// Whether Spark is to find the pivot's values.
    finds_values: bool,
}

impl DataFrame {
    /// One group for each value of `keys`.
    pub fn group_by(&self, keys: impl IntoIterator<Item = impl IntoColumn>) -> GroupedData {
        self.grouped("groupBy", columns(keys))
    }

    /// Groups by each prefix of `keys`, down to none. The other keys are null.
    pub fn rollup(&self, keys: impl IntoIterator<Item = impl IntoColumn>) -> GroupedData {
        self.grouped("rollup", columns(keys))
    }

    /// Groups by each subset of `keys`. The other keys are null.
    pub fn cube(&self, keys: impl IntoIterator<Item = impl IntoColumn>) -> GroupedData {
        self.grouped("cube", columns(keys))
    }

    /// Aggregates all rows into one.
    pub fn agg(&self, aggregates: impl IntoIterator<Item = Column>) -> Result<DataFrame> {
        self.grouped("groupBy", Vec::new()).agg(aggregates)
    }

    fn grouped(&self, grouping: &'static str, keys: Vec<Column>) -> GroupedData {
        GroupedData { frame: self.clone(), grouping, keys, pivot: Vec::new(), finds_values: false }
    }
}

impl GroupedData {
    /// Gives each of `values` of a column its own aggregate columns. Rows with other values are left out.
    pub fn pivot(
        self,
        column: impl IntoColumn,
        values: impl IntoIterator<Item = impl Into<Literal>>,
    ) -> GroupedData {
        GroupedData {
            pivot: [column.into_column()].into_iter().chain(values.into_iter().map(lit)).collect(),
            finds_values: false,
            ..self
        }
    }

    /// Like [`pivot`](Self::pivot) with every value of the column, in order.
    ///
    /// [`agg`](Self::agg) then runs a query to find them, and fails past `spark.sql.pivotMaxValues`.
    pub fn pivot_all(self, column: impl IntoColumn) -> GroupedData {
        GroupedData { pivot: vec![column.into_column()], finds_values: true, ..self }
    }

    /// One row per group: its keys, then these aggregates.
    pub fn agg(&self, aggregates: impl IntoIterator<Item = Column>) -> Result<DataFrame> {
        let aggregates = encode(&columns(aggregates))?;
        self.frame.transform(
            "aggregate",
            [
                self.grouping.into(),
                encode(&self.keys)?,
                encode(&self.pivot)?,
                self.finds_values.into(),
                aggregates,
            ],
        )
    }

    /// One row per group: its keys, and its number of rows as `count`.
    pub fn count(&self) -> Result<DataFrame> {
        self.agg([functions::count(lit(1)).alias("count")])
    }

    /// One row per group: its keys, and the sum of each of these columns.
    pub fn sum(&self, values: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.agg(values.into_iter().map(functions::sum))
    }

    /// One row per group: its keys, and the mean of each of these columns.
    pub fn avg(&self, values: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.agg(values.into_iter().map(functions::avg))
    }

    /// One row per group: its keys, and the least value of each of these columns.
    pub fn min(&self, values: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.agg(values.into_iter().map(functions::min))
    }

    /// One row per group: its keys, and the greatest value of each of these columns.
    pub fn max(&self, values: impl IntoIterator<Item = impl IntoColumn>) -> Result<DataFrame> {
        self.agg(values.into_iter().map(functions::max))
    }

    /// The frame and its encoded keys, if each row is in exactly one group.
    pub(super) fn frame_and_keys(&self) -> Result<(&DataFrame, Value)> {
        if self.grouping != "groupBy" || !self.pivot.is_empty() {
            let reason = "a function over groups needs a plain group_by, with no rollup, cube or pivot";
            return Err(Error::InvalidArgument(reason.to_owned()));
        }
        Ok((&self.frame, encode(&self.keys)?))
    }
}
