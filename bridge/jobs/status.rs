//! Reads from its record where a submitted application stands.

use std::{
    fmt,
    fs::{self, File, TryLockError},
    io,
    time::Duration,
};

use super::{edge::is_passing, record::Record};
use crate::error::{IoContext, Result};

pub(super) const POLL_PERIOD: Duration = Duration::from_millis(50);

/// Where a submitted application stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ApplicationStatus {
    /// It has not ended.
    Running,
    /// It ended with status zero.
    Succeeded,
    /// It ended with this status.
    Failed(i32),
    /// It ended because it was cancelled.
    Cancelled,
    /// It is gone and left no status, as after the machine restarts.
    Lost,
}

impl fmt::Display for ApplicationStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ApplicationStatus::Failed(code) => write!(f, "failed ({code})"),
            plain => f.write_str(&format!("{plain:?}").to_lowercase()),
        }
    }
}

pub(super) fn exit_code(record: &Record) -> Option<i32> {
    fs::read_to_string(record.path("exit")).ok()?.trim().parse().ok()
}

/// For whoever waits, a job whose edge node is out of reach for a while is still running.
pub(super) fn awaited_status(record: &Record) -> Result<ApplicationStatus> {
    status(record)
        .or_else(|error| if is_passing(&error) { Ok(ApplicationStatus::Running) } else { Err(error) })
}

pub(super) fn status(record: &Record) -> Result<ApplicationStatus> {
    if let Some(remote) = &record.edge
        && remote.refresh(record)?
    {
        return Ok(ApplicationStatus::Running);
    }
    let asking = || format!("read the status of the job {}", record.id);
    let is_supervised = match File::open(record.path("lock")).doing(asking)?.try_lock_shared() {
        Err(TryLockError::WouldBlock) => true,
        locked => locked.map(|()| false).map_err(io::Error::from).doing(asking)?,
    };
    // Read after the lock: the supervisor writes it before it lets go.
    Ok(match exit_code(record) {
        None if is_supervised => ApplicationStatus::Running,
        Some(0) => ApplicationStatus::Succeeded,
        _ if record.path("cancel").exists() && !record.path("in-cluster").exists() => {
            ApplicationStatus::Cancelled
        }
        Some(code) => ApplicationStatus::Failed(code),
        None => {
            // It holds secrets.
            let _ = fs::remove_file(record.path("settings"));
            ApplicationStatus::Lost
        }
    })
}
