//! What a running function can learn about its task.

use std::{cell::RefCell, path::PathBuf, sync::Arc};

use serde::Deserialize;

use super::job_dir::JobDirectory;
use crate::error::{Error, Result};

/// The Spark task that a function is running in. Clone it to use it from other threads.
#[derive(Debug, Clone)]
pub struct Task(Arc<Description>);

/// Written by the shim's `Invocation`.
#[derive(Debug, Deserialize)]
struct Description {
    partition: u32,
    attempt: u32,
    job: Option<JobDirectory>,
}

thread_local! {
    static CURRENT: RefCell<Option<Task>> = const { RefCell::new(None) };
}

impl Task {
    /// The task of the function that is running on this thread.
    pub fn current() -> Result<Task> {
        let outside =
            "Task::current() works only in a function that Spark runs, on the thread that called it";
        CURRENT.with_borrow(Clone::clone).ok_or_else(|| Error::InvalidArgument(outside.to_owned()))
    }

    /// The index of the partition, from zero.
    pub fn partition_id(&self) -> u32 {
        self.0.partition
    }

    /// How many times Spark has tried this task before.
    pub fn attempt(&self) -> u32 {
        self.0.attempt
    }

    /// The directory that holds the job's packages on this executor. The first call unpacks them.
    ///
    /// The job's tasks on one executor share the directory. It is deleted when the job ends.
    pub fn job_dir(&self) -> Result<PathBuf> {
        let no_job = "this function is not part of a job; apply it to `frame.in_job(&job)`";
        self.0.job.as_ref().ok_or_else(|| Error::InvalidArgument(no_job.to_owned()))?.unpacked()
    }

    pub(super) fn from_json(json: &[u8]) -> Result<Task> {
        Ok(Task(Arc::new(serde_json::from_slice(json).map_err(Error::internal)?)))
    }

    /// Makes this the current task during `work`, which must not unwind.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.try_with(|current| current.replace(Some(self.clone())));
        let result = work();
        let _ = CURRENT.try_with(|current| current.replace(outer.ok().flatten()));
        result
    }
}
