//! A submitted application's handle.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;

use super::{
    edge::Remote,
    output::LiveOutput,
    record::Record,
    results,
    status::{ApplicationStatus, POLL_PERIOD, awaited_status, exit_code, status},
};
use crate::{
    error::{Error, IoContext, Result},
    sql::interop::failure,
};

const EXPIRY: Duration = Duration::from_secs(7 * 24 * 3600);
const SEARCHED_OUTPUT_BYTES: u64 = 256 << 10;

/// An application from [`SparkBuilder::submit`](crate::SparkBuilder::submit). Dropping the handle never stops it.
///
/// Unless it [keeps its files](crate::Application::keep_files), they are deleted when a handle that has waited
/// for its success is dropped, and otherwise a week after its end.
#[derive(Debug)]
pub struct Submitted {
    record: Record,
    awaited_success: AtomicBool,
}

impl Submitted {
    pub(super) fn new(record: Record) -> Submitted {
        Submitted { record, awaited_success: AtomicBool::new(false) }
    }

    /// Picks up an application that any process of this user submitted.
    pub fn open(id: &str) -> Result<Submitted> {
        Record::open(id).map(Submitted::new)
    }

    /// The applications on record, oldest first.
    pub fn list() -> Result<Vec<Submitted>> {
        Ok(Record::all()?.into_iter().map(Submitted::new).collect())
    }

    pub(super) fn delete_expired() {
        for job in Submitted::list().into_iter().flatten().filter(|job| !job.record.keep) {
            let last_change = job.record.directory.metadata().and_then(|directory| directory.modified());
            let is_old = last_change.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > EXPIRY));
            // Asking an edge node could ask the user for a password.
            if is_old && (job.record.edge.is_none() || Remote::is_fetched(&job.record)) {
                // Refused if it is still running.
                let _ = job.clean();
            }
        }
    }

    /// What [`open`](Self::open) takes.
    pub fn id(&self) -> &str {
        &self.record.id
    }

    /// The builder's `app_name`, or else the file's name.
    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// When it was submitted.
    pub fn submitted_at(&self) -> DateTime<Utc> {
        self.record.submitted_at
    }

    /// The edge node that it was [submitted through](crate::SparkBuilder::submit_through).
    pub fn edge(&self) -> Option<&str> {
        self.record.edge.as_ref().map(Remote::destination)
    }

    /// Where it stands now. For a job on an edge node, this also fetches new output, and the results at its end.
    pub fn status(&self) -> Result<ApplicationStatus> {
        status(&self.record)
    }

    /// Its exit status, once it has one.
    pub fn exit_code(&self) -> Option<i32> {
        self.status().ok().and_then(|_| exit_code(&self.record))
    }

    /// Waits until it ends. Unless it succeeded, the error is [`Error::Application`] with the cause, or [`Error::Cancelled`].
    pub fn wait(&self) -> Result<()> {
        self.wait_for(Duration::MAX).map(drop)
    }

    /// Like [`wait`](Self::wait), but returns false if it is still running after `limit`.
    pub fn wait_for(&self, limit: Duration) -> Result<bool> {
        match self.status_within(limit)? {
            ApplicationStatus::Running => Ok(false),
            ApplicationStatus::Succeeded => {
                self.awaited_success.store(true, Ordering::Relaxed);
                Ok(true)
            }
            ApplicationStatus::Failed(code) => Err(failure(code, &self.last_words()?)),
            ApplicationStatus::Cancelled => Err(Error::Cancelled),
            ApplicationStatus::Lost => Err(self.left_in_cluster().unwrap_or_else(|| {
                failure(1, "it was killed, or its machine restarted, before it could leave a status")
            })),
        }
    }

    /// The error for a driver in a cluster that nothing follows any more.
    fn left_in_cluster(&self) -> Option<Error> {
        let name = fs::read_to_string(self.record.path("in-cluster")).ok()?;
        Some(failure(1, &format!("its monitor ended without a verdict, so {name} may still be running")))
    }

    fn status_within(&self, limit: Duration) -> Result<ApplicationStatus> {
        let began = Instant::now();
        loop {
            match awaited_status(&self.record)? {
                ApplicationStatus::Running if began.elapsed() < limit => thread::sleep(POLL_PERIOD),
                status => return Ok(status),
            }
        }
    }

    /// spark-submit puts a script's traceback on standard output.
    fn last_words(&self) -> Result<String> {
        let tail = |name| -> io::Result<String> {
            let (mut file, mut bytes) = (File::open(self.record.path(name))?, Vec::new());
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SEARCHED_OUTPUT_BYTES)))?;
            file.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned())
        };
        let printed =
            tail("stdout").ok().filter(|printed| printed.contains("Traceback (most recent call last)"));
        printed
            .map_or_else(|| tail("stderr"), Ok)
            .doing(|| format!("read the output of the job {}", self.id()))
    }

    /// Asks it to end, kills it if it has not in 15 s, and waits. An application that has ended is left as it is.
    pub fn cancel(&self) -> Result<()> {
        if self.status()? == ApplicationStatus::Running {
            match &self.record.edge {
                Some(remote) => remote.cancel(&self.record)?,
                None => fs::write(self.record.path("cancel"), "")
                    .doing(|| format!("cancel the job {}", self.id()))?,
            }
        }
        self.status_within(Duration::MAX)?;
        self.left_in_cluster().map_or(Ok(()), Err)
    }

    /// Its standard output from the start, as it is written.
    pub fn stdout(&self) -> Result<LiveOutput> {
        LiveOutput::open(self.record.clone(), "stdout")
    }

    /// Its standard error, with Spark's log, from the start, as it is written.
    pub fn stderr(&self) -> Result<LiveOutput> {
        LiveOutput::open(self.record.clone(), "stderr")
    }

    /// The directory that the application knows as `SPARKBRIDGE_RESULTS`.
    pub fn results_dir(&self) -> PathBuf {
        self.record.path("results")
    }

    /// Reads `NAME.json` from the results, as [`save_result`](crate::save_result) writes it.
    pub fn result<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.status()?;
        results::read(&self.results_dir(), name)
    }

    /// Deletes its record, output and results. It is an error while it runs.
    pub fn clean(self) -> Result<()> {
        if self.status()? == ApplicationStatus::Running {
            return Err(Error::InvalidArgument(format!(
                "the job {} is still running; cancel it first",
                self.id()
            )));
        }
        self.record.delete()
    }
}

impl Drop for Submitted {
    fn drop(&mut self) {
        if *self.awaited_success.get_mut() && !self.record.keep {
            let _ = self.record.delete();
        }
    }
}
