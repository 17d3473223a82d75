//! A directory in which the driver keeps what cargo built, from one job to the next.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

pub(super) struct Cache {
    root: PathBuf,
    /// Cargo's own lock would not cover the copying before and after its build.
    _lock: File,
}

impl Cache {
    pub fn lock(directory: &Path) -> io::Result<Cache> {
        // A folder of its own, since parts of it are deleted.
        let root = directory.join("sparkbridge-build");
        fs::create_dir_all(&root)?;
        let lock = File::create(root.join("lock"))?;
        lock.lock()?;
        Ok(Cache { root: fs::canonicalize(root)?, _lock: lock })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn target(&self) -> PathBuf {
        self.root.join("target")
    }

    /// Cargo judges by modification time, and takes two crates of one name for the same. So a file is old only if
    /// the last build had the same bytes in the same place.
    pub fn replace_source(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<PathBuf> {
        let (source, next) = (self.root.join("source"), self.root.join("next"));
        remove(&next)?;
        write(&next)?;
        for entry in walkdir::WalkDir::new(&next) {
            let new = entry?.into_path();
            let old = source.join(new.strip_prefix(&next).map_err(io::Error::other)?);
            if new.is_file() && old.is_file() && fs::read(&new)? == fs::read(&old)? {
                File::open(new)?.set_modified(old.metadata()?.modified()?)?;
            }
        }
        remove(&source)?;
        fs::rename(next, &source).map(|()| source)
    }
}

fn remove(directory: &Path) -> io::Result<()> {
    if directory.exists() { fs::remove_dir_all(directory) } else { Ok(()) }
}
