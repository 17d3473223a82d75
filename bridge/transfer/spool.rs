//! Holds a stream's unread chunks: in memory up to a budget, and beyond it in unnamed files.

use std::{
    fs::File,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use crate::error::{IoContext, Result};

const MEMORY_BYTES: usize = 64 << 20;
/// A file goes when its last chunk has been read, so disk use follows what is unread.
const FILE_BYTES: u64 = 256 << 20;

pub(super) struct Spool {
    directory: PathBuf,
    in_memory: Arc<AtomicUsize>,
    /// The file being filled, and its length.
    file: Mutex<Option<(Arc<File>, u64)>>,
}

pub(super) enum Stored {
    Memory { chunk: Vec<u8>, in_memory: Arc<AtomicUsize> },
    Disk { file: Arc<File>, offset: u64, length: usize },
}

impl Spool {
    pub fn new(directory: PathBuf) -> Spool {
        Spool { directory, in_memory: Arc::default(), file: Mutex::default() }
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.in_memory.load(Ordering::Relaxed)
    }

    pub fn store(&self, chunk: &[u8]) -> Result<Stored> {
        let claim = |used: usize| Some(used + chunk.len()).filter(|used| *used <= MEMORY_BYTES);
        if self.in_memory.try_update(Ordering::Relaxed, Ordering::Relaxed, claim).is_ok() {
            return Ok(Stored::Memory { chunk: chunk.to_vec(), in_memory: self.in_memory.clone() });
        }
        let spilling = || format!("spill a stream's unread rows to {}", self.directory.display());
        let mut current = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, offset) = match current.take() {
            Some((file, length)) if length < FILE_BYTES => (file, length),
            _ => (Arc::new(tempfile::tempfile_in(&self.directory).doing(spilling)?), 0),
        };
        *current = Some((file.clone(), offset + chunk.len() as u64));
        drop(current);
        file.write_all_at(chunk, offset).doing(spilling)?;
        Ok(Stored::Disk { file, offset, length: chunk.len() })
    }
}

impl Stored {
    /// `scratch` is used if the chunk is on disk.
    pub fn read<'a>(&'a self, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match self {
            Stored::Memory { chunk, .. } => Ok(chunk),
            Stored::Disk { file, offset, length } => {
                scratch.resize(*length, 0);
                file.read_exact_at(scratch, *offset).doing(|| "read a stream's spilled rows".to_owned())?;
                Ok(scratch)
            }
        }
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if let Stored::Memory { chunk, in_memory } = self {
            in_memory.fetch_sub(chunk.len(), Ordering::Relaxed);
        }
    }
}
