//! Unpacks a job's bundle on an executor, once, however many tasks and workers ask at the same time.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// The shim deletes the bundle and everything whose name starts with the bundle's.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct JobDirectory {
    bundle: PathBuf,
}

impl JobDirectory {
    pub fn unpacked(&self) -> Result<PathBuf> {
        let directory = self.bundle.with_extension("dir");
        // A package was loaded from the directory, so it never has to unpack it.
        #[cfg(feature = "host")]
        if !directory.exists() {
            use crate::error::IoContext;

            self.unpack(&directory)
                .doing(|| format!("unpack the job's packages into {}", directory.display()))?;
        }
        Ok(directory)
    }

    #[cfg(feature = "host")]
    fn unpack(&self, directory: &PathBuf) -> std::io::Result<()> {
        use std::{
            fs::{self, DirBuilder, File},
            io::BufReader,
            os::unix::fs::DirBuilderExt,
        };

        let bundle = File::open(&self.bundle)?;
        // The kernel releases this lock if the process dies.
        let lock = File::create(self.bundle.with_extension("lock"))?;
        lock.lock()?;
        if directory.exists() {
            return Ok(());
        }
        let partial = self.bundle.with_extension("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial)?;
        }
        DirBuilder::new().mode(0o700).create(&partial)?;
        tar::Archive::new(BufReader::new(bundle)).unpack(&partial)?;
        fs::rename(partial, directory)
    }
}
