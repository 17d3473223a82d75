//! Applies functions to groups.

use arrow::array::RecordBatch;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    apply::{
        Function, FunctionResult, IntoBatch,
        kinds::groups::{self, Group},
    },
    error::Result,
    jvm::Value,
    sql::{dataframe::DataFrame, grouped::GroupedData, sources::IntoSchema, steps::label},
};

/// Two grouped frames whose groups are paired by key, made by [`GroupedData::cogroup`].
#[derive(Debug, Clone)]
#[must_use]
pub struct CoGroupedData([GroupedData; 2]);

impl GroupedData {
    /// Applies `function` to each group, on the executors. It gets a one-row batch of the keys, and a batch
    /// of all the group's rows and columns, in no set order.
    ///
    /// The groups are those of `GROUP BY`. The rules of [`map_batches`](DataFrame::map_batches) apply.
    #[track_caller]
    pub fn gapply<F>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(RecordBatch, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        self.gapply_with(schema, &(), move |(), key, group| function(key, group))
    }

    /// Like [`gapply`](Self::gapply), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn gapply_with<C, F>(&self, schema: impl IntoSchema, context: &C, function: F) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        let each_group = groups::function(context, move |context, key, group| {
            let [rows] = group.whole()?;
            Ok([function(context, key, rows)?])
        })?;
        apply("gapply", self, None, schema, &each_group)
    }

    /// Like [`gapply`](Self::gapply) for groups of any size: an iterator of batches in, an iterator out.
    #[track_caller]
    pub fn gapply_stream<F, I>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(RecordBatch, Group) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        self.gapply_stream_with(schema, &(), move |(), key, group| function(key, group))
    }

    /// Like [`gapply_stream`](Self::gapply_stream), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn gapply_stream_with<C, F, I>(
        &self,
        schema: impl IntoSchema,
        context: &C,
        function: F,
    ) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch, Group) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        apply("gapply_stream", self, None, schema, &groups::function(context, function)?)
    }

    /// Pairs these groups with those of `other` that have the same keys.
    pub fn cogroup(&self, other: &GroupedData) -> CoGroupedData {
        CoGroupedData([self.clone(), other.clone()])
    }
}

impl CoGroupedData {
    /// Applies `function` to each key of either frame. It gets the key and that group of each frame, one of
    /// which may be empty. Otherwise it is like [`GroupedData::gapply`].
    #[track_caller]
    pub fn gapply<F>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(RecordBatch, RecordBatch, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        self.gapply_with(schema, &(), move |(), key, left, right| function(key, left, right))
    }

    /// Like [`gapply`](Self::gapply), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn gapply_with<C, F>(&self, schema: impl IntoSchema, context: &C, function: F) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch, RecordBatch, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        let each_pair = groups::function(context, move |context, key, group| {
            let [left, right] = group.whole()?;
            Ok([function(context, key, left, right)?])
        })?;
        apply("cogroup", &self.0[0], Some(&self.0[1]), schema, &each_pair)
    }
}

#[track_caller]
fn apply(
    method: &str,
    first: &GroupedData,
    second: Option<&GroupedData>,
    schema: impl IntoSchema,
    function: &Function,
) -> Result<DataFrame> {
    let (frame, keys) = first.frame_and_keys()?;
    let (other, other_keys) = second.map(GroupedData::frame_and_keys).transpose()?.unzip();
    let schema = frame.spark.schema_json(schema)?;
    let job = frame.job.as_ref().or_else(|| other?.job.as_ref());
    let function = frame.spark.define(label(method), function, job)?;
    let arguments =
        [keys, other.map(DataFrame::object).into(), Value::from(other_keys), function.into(), schema.into()];
    frame.derived(frame.call_in("Groups", "add", arguments)?)
}
