//! A streaming query's handle.

use std::time::Duration;

use serde_json::Value as Json;

use crate::{
    error::{Error, Result},
    jvm::{Arguments, Object, Value},
    sql::Spark,
};

/// A streaming query. It runs until it ends, fails or is [stopped](Self::stop), whether or not a handle is kept.
#[derive(Debug, Clone)]
pub struct StreamingQuery {
    query: Object,
    id: String,
    run_id: String,
    name: Option<String>,
}

impl Spark {
    /// The streaming queries that are running, in any session of this context.
    pub fn streams(&self) -> Result<Vec<StreamingQuery>> {
        self.call_in("StreamWrites", "active", [])?.each(StreamingQuery::new)
    }
}

impl StreamingQuery {
    pub(super) fn new(description: Value) -> Result<StreamingQuery> {
        let mut parts = Arguments::try_from(description)?;
        Ok(StreamingQuery {
            query: parts.take()?,
            id: parts.take()?,
            run_id: parts.take()?,
            name: parts.take()?,
        })
    }

    /// The id that the query keeps across restarts from its checkpoint.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The id of this run.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    /// The name that it was given.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Whether it is still running.
    pub fn is_active(&self) -> bool {
        matches!(self.query.call("isActive", []), Ok(Value::Bool(true)))
    }

    /// Stops it, and waits until it has stopped. A restart repeats the batch that was running.
    pub fn stop(&self) -> Result<()> {
        self.query.call("stop", []).map(drop)
    }

    /// Waits until it ends, and returns its error if it failed.
    pub fn await_termination(&self) -> Result<()> {
        self.await_termination_for(Duration::MAX).map(drop)
    }

    /// Like [`await_termination`](Self::await_termination), but returns false if it is still running after `limit`.
    pub fn await_termination_for(&self, limit: Duration) -> Result<bool> {
        self.query.call("awaitTermination", [limit.into()])?.try_into()
    }

    /// Waits until the sink has all the data that the source has. It never returns if data keeps coming.
    pub fn process_all_available(&self) -> Result<()> {
        self.query.call("processAllAvailable", []).map(drop)
    }

    /// The error that ended it, if one has.
    pub fn exception(&self) -> Option<Error> {
        self.await_termination_for(Duration::ZERO).err()
    }

    /// What it is doing now: Spark's `message`, `isDataAvailable` and `isTriggerActive`.
    pub fn status(&self) -> Result<Json> {
        self.report("status")
    }

    /// Spark's reports on the latest batches, oldest first, with `batchId`, `numInputRows` and the rest.
    pub fn recent_progress(&self) -> Result<Vec<Json>> {
        self.report("recentProgress")
    }

    /// The last of [`recent_progress`](Self::recent_progress).
    pub fn last_progress(&self) -> Result<Option<Json>> {
        self.report("lastProgress")
    }

    fn report<T: serde::de::DeserializeOwned>(&self, method: &'static str) -> Result<T> {
        serde_json::from_str(&String::try_from(self.query.call(method, [])?)?).map_err(Error::internal)
    }
}
