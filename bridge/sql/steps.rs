//! Adds Rust functions to a frame's plan.

use std::panic::Location;

use arrow::{array::RecordBatch, datatypes::Schema};
use serde::{Serialize, de::DeserializeOwned};

use super::{dataframe::DataFrame, sources::IntoSchema};
use crate::{
    apply::{Function, FunctionResult, IntoBatch, Partition},
    error::Result,
};

impl DataFrame {
    /// Applies `function` to each batch, on the executors.
    ///
    /// `function` is a `fn` or a closure that captures nothing. It may return any number of rows. Its
    /// columns are matched to `schema` by name, and must have the declared types.
    #[track_caller]
    pub fn map_batches<F>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        self.map_batches_with(schema, &(), move |(), batch| function(batch))
    }

    /// Like [`map_batches`](Self::map_batches), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn map_batches_with<C, F>(
        &self,
        schema: impl IntoSchema,
        context: &C,
        function: F,
    ) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        let each_batch =
            move |context, partition: Partition| Ok(partition.map(move |batch| function(&context, batch?)));
        self.add_step("map_batches", schema, Function::new(context, each_batch)?)
    }

    /// Applies `function` to each partition, on the executors: an iterator of batches in, an iterator out.
    ///
    /// It is called for empty partitions too. The rules of [`map_batches`](Self::map_batches) apply.
    #[track_caller]
    pub fn dapply<F, I>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        self.dapply_with(schema, &(), move |(), partition| function(partition))
    }

    /// Like [`dapply`](Self::dapply), with a value of which each task gets its own copy.
    #[track_caller]
    pub fn dapply_with<C, F, I>(&self, schema: impl IntoSchema, context: &C, function: F) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned,
        F: Fn(C, Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        self.add_step("dapply", schema, Function::new(context, function)?)
    }

    /// Runs `function` on each partition now, for its effects. It is called for empty partitions too.
    ///
    /// Spark may run a partition more than once. The rules of [`map_batches`](Self::map_batches) apply.
    #[track_caller]
    pub fn foreach_partition<F>(&self, function: F) -> Result<()>
    where
        F: Fn(Partition) -> FunctionResult<()> + Copy + Send + Sync + 'static,
    {
        self.foreach_partition_with(&(), move |(), partition| function(partition))
    }

    /// Like [`foreach_partition`](Self::foreach_partition), with a value of which each task gets its own copy.
    #[track_caller]
    pub fn foreach_partition_with<C, F>(&self, context: &C, function: F) -> Result<()>
    where
        C: Serialize + DeserializeOwned,
        F: Fn(C, Partition) -> FunctionResult<()> + Copy + Send + Sync + 'static,
    {
        let no_rows = move |context, partition| function(context, partition).map(|()| None::<RecordBatch>);
        self.add_step("foreach_partition", Schema::empty(), Function::new(context, no_rows)?)?
            .collect()
            .map(drop)
    }

    #[track_caller]
    pub(super) fn add_step(
        &self,
        kind: &str,
        schema: impl IntoSchema,
        function: Function,
    ) -> Result<DataFrame> {
        let schema = self.spark.schema_json(schema)?;
        let function = self.spark.define(label(kind), &function, self.job.as_ref())?;
        self.derived(self.call_in("Steps", "mapPartitions", [function.into(), schema.into()])?)
    }
}

/// Names a function in plans and errors, by the method that took it and the place of that call.
#[track_caller]
pub(super) fn label(method: &str) -> String {
    format!("{method} at {}", Location::caller())
}
