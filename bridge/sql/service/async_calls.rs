//! The commonest calls as actions. [`Spark::action`] makes one of any other.

use arrow::array::RecordBatch;
use serde::de::DeserializeOwned;

use super::{Action, AsyncStream};
use crate::{
    error::Result,
    sql::{DataFrame, Spark},
};

impl Spark {
    /// [`sql`](Self::sql) as an action. Analysing a statement may list files or ask the metastore.
    pub fn sql_async(&self, statement: &str) -> Action<DataFrame> {
        let statement = statement.to_owned();
        self.action(move |spark| spark.sql(&statement))
    }
}

impl DataFrame {
    /// [`Spark::action`] for work on this frame, such as `|frame| frame.write().parquet("out/")`.
    pub fn action<T: Send + 'static>(
        &self,
        work: impl FnOnce(&DataFrame) -> Result<T> + Send + 'static,
    ) -> Action<T> {
        let frame = self.clone();
        self.spark.action(move |_| work(&frame))
    }

    /// [`collect`](Self::collect) as an action.
    pub fn collect_async(&self) -> Action<Vec<RecordBatch>> {
        self.action(DataFrame::collect)
    }

    /// [`collect_as`](Self::collect_as) as an action.
    pub fn collect_as_async<T: DeserializeOwned + Send + 'static>(&self) -> Action<Vec<T>> {
        self.action(DataFrame::collect_as)
    }

    /// [`count`](Self::count) as an action.
    pub fn count_async(&self) -> Action<u64> {
        self.action(DataFrame::count)
    }

    /// [`stream`](Self::stream) for async code.
    pub fn stream_async(&self) -> AsyncStream<RecordBatch> {
        AsyncStream::new(self.clone(), |frame| {
            let mut batches = frame.stream()?;
            Ok(move || Ok(batches.next_batch()?.into_iter().collect()))
        })
    }

    /// [`stream_as`](Self::stream_as) for async code.
    pub fn stream_as_async<T: DeserializeOwned + Send + 'static>(&self) -> AsyncStream<T> {
        AsyncStream::new(self.clone(), |frame| {
            let mut rows = frame.stream_as()?;
            Ok(move || rows.next_rows())
        })
    }
}
