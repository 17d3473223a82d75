//! What a running function can learn about its task.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};

use super::{handles::Tally, job_dir::JobDirectory};
use crate::error::{Error, IoContext, Result};

/// What a task added to each counter, by the counter's name.
pub(super) type Counts = BTreeMap<String, i64>;

/// The Spark task that a function is running in. Clone it to use it from other threads.
#[derive(Debug, Clone)]
pub struct Task(pub(super) Arc<Description>);

/// Written by the shim's `Invocation`. Packages are given it too, so a change needs a new version of their interface.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Description {
    partition: u32,
    attempt: u32,
    executor: String,
    job: Option<JobDirectory>,
    /// Where shipped files are.
    files: PathBuf,
    pub scratch: PathBuf,
    #[serde(skip)]
    tallies: Mutex<BTreeMap<String, Arc<Tally>>>,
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

    /// Spark's id for this executor: `driver` in local mode.
    pub fn executor_id(&self) -> &str {
        &self.0.executor
    }

    /// The directory that holds the job's packages on this executor. The first call unpacks them.
    ///
    /// The job's tasks on one executor share the directory. It is deleted when the job ends.
    pub fn job_dir(&self) -> Result<PathBuf> {
        let no_job = "this function is not part of a job; use `frame.in_job(&job)` or `udf.in_job(&job)`";
        self.0.job.as_ref().ok_or_else(|| Error::InvalidArgument(no_job.to_owned()))?.unpacked()
    }

    /// A directory for this call of the function alone. It is deleted however the task ends.
    pub fn scratch_dir(&self) -> Result<PathBuf> {
        let path = self.0.scratch.clone();
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&path);
        created.doing(|| format!("create the scratch directory {}", path.display())).map(|()| path)
    }

    pub(super) fn shipped_file(&self, name: &str) -> PathBuf {
        self.0.files.join(name)
    }

    pub(super) fn tally(&self, counter: &str) -> Arc<Tally> {
        let mut tallies = self.0.tallies.lock().unwrap_or_else(PoisonError::into_inner);
        tallies.entry(counter.to_owned()).or_default().clone()
    }

    /// Ends the counting.
    pub(super) fn counts(&self) -> Counts {
        let tallies = self.0.tallies.lock().unwrap_or_else(PoisonError::into_inner);
        tallies.iter().map(|(counter, tally)| (counter.clone(), tally.report())).collect()
    }

    /// Makes this the current task during `work`, which must not unwind.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.try_with(|current| current.replace(Some(self.clone())));
        let result = work();
        let _ = CURRENT.try_with(|current| current.replace(outer.ok().flatten()));
        result
    }
}
