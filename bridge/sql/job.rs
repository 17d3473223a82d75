//! Jobs: sets of packages that Rust functions find in a private directory on each executor.

use std::{fs, path::Path, sync::Arc};

use super::{dataframe::DataFrame, session::Spark};
use crate::{
    apply::{self, Package},
    error::Result,
    jvm::{Handle, Object},
};

/// Packages shipped to the executors, made by [`Spark::job`].
///
/// The job ends, and its directories are deleted, once this handle, its clones and every frame and view
/// built on it are gone.
#[derive(Debug, Clone)]
pub struct Job(Arc<Handle>);

impl Job {
    pub(super) fn object(&self) -> Object {
        Object::clone(&self.0)
    }
}

impl Spark {
    /// Starts a job with a copy of these packages as they are now.
    ///
    /// Functions applied to [`frame.in_job(&job)`](DataFrame::in_job) find them in
    /// [`Task::job_dir`](crate::Task::job_dir).
    pub fn job(&self, packages: impl IntoIterator<Item = Package>) -> Result<Job> {
        let bundle = self.staging_path()?;
        let job = apply::write_bundle(packages, Path::new(&bundle))
            .and_then(|()| self.call_in("Functions", "shipJob", [bundle.as_str().into()]));
        if job.is_err() {
            let _ = fs::remove_file(bundle);
        }
        Ok(Job(Arc::new(job?.try_into()?)))
    }

    /// A new path in the session's scratch directory. Spark never replaces an added file, so no name is reused.
    pub(super) fn staging_path(&self) -> Result<String> {
        self.call_in("Functions", "stagingPath", [])?.try_into()
    }
}

impl DataFrame {
    /// The same rows. Rust functions applied to the result, or to frames derived from it, run in `job`.
    pub fn in_job(&self, job: &Job) -> DataFrame {
        DataFrame { job: Some(job.clone()), ..self.clone() }
    }
}
