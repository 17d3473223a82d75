//! Jobs: sets of packages that Rust functions find in a private directory on each executor.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{dataframe::DataFrame, session::Spark};
use crate::{
    apply::{self, Package},
    error::{IoContext, Result},
    jvm::Handle,
};

/// Packages shipped to the executors, made by [`Spark::job`].
///
/// The job ends, and its directories are deleted, once this handle, its clones and every frame and view
/// built on it are gone.
#[derive(Debug, Clone)]
pub struct Job {
    pub(super) spark: Spark,
    pub(super) bundle: Arc<Handle>,
    /// The names of the packages that are code.
    pub(super) libraries: Arc<[String]>,
}

impl Spark {
    /// Starts a job with a copy of these packages as they are now.
    ///
    /// Functions applied to [`frame.in_job(&job)`](DataFrame::in_job) find them in
    /// [`Task::job_dir`](crate::Task::job_dir). [`Job::library`] gives the functions of those that are code.
    pub fn job(&self, packages: impl IntoIterator<Item = Package>) -> Result<Job> {
        let mut libraries = Vec::new();
        let fetch = |url: &str, target: &Path| {
            let local =
                self.call_in("Downloads", "fetch", [url.into(), target.to_string_lossy().as_ref().into()])?;
            String::try_from(local).map(PathBuf::from)
        };
        let write = |file, scratch: &Path| {
            apply::write_bundle(packages, file, scratch, &fetch).map(|names| libraries = names)
        };
        let bundle = Arc::new(self.ship(write)?);
        Ok(Job { spark: self.clone(), bundle, libraries: libraries.into() })
    }

    /// Sends a new file to the executors, for as long as it is held. `write` also gets a directory to work in.
    pub(super) fn ship(&self, write: impl FnOnce(File, &Path) -> Result<()>) -> Result<Handle> {
        let name = self.staging_path()?;
        let path = Path::new(&name);
        let shipped = File::create(path)
            .doing(|| format!("write {name}"))
            .and_then(|file| write(file, path.parent().unwrap_or(path)))
            .and_then(|()| self.call_in("Functions", "shipFile", [name.as_str().into()]));
        if shipped.is_err() {
            let _ = fs::remove_file(path);
        }
        shipped?.try_into()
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
