//! Follows what a submitted application prints.

use std::{
    fs::File,
    io::{self, Read},
    thread,
};

use super::{
    record::Record,
    status::{ApplicationStatus, POLL_PERIOD, awaited_status},
};
use crate::error::{IoContext, Result};

/// An application's output. A read waits for more until the application ends.
#[derive(Debug)]
pub struct LiveOutput {
    file: File,
    record: Record,
    following: bool,
}

impl LiveOutput {
    pub(super) fn open(record: Record, name: &str) -> Result<LiveOutput> {
        // Fetches what a job on an edge node has printed.
        awaited_status(&record)?;
        let file =
            File::open(record.path(name)).doing(|| format!("read the output of the job {}", record.id))?;
        Ok(LiveOutput { file, record, following: true })
    }

    /// Ends at what has been printed so far, without waiting.
    pub fn so_far(self) -> LiveOutput {
        LiveOutput { following: false, ..self }
    }
}

impl Read for LiveOutput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.file.read(buffer)? {
                0 if self.following && !buffer.is_empty() => {
                    // One more read follows the end, for what was printed just before it.
                    self.following = match awaited_status(&self.record) {
                        Err(error) if self.record.directory.exists() => return Err(io::Error::other(error)),
                        status => matches!(status, Ok(ApplicationStatus::Running)),
                    };
                    thread::sleep(POLL_PERIOD);
                }
                count => return Ok(count),
            }
        }
    }
}
