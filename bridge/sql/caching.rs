//! Keeps a frame's rows, so that they are not computed again.

use std::path::Path;

use super::{dataframe::DataFrame, options::path_text, session::Spark};
use crate::{error::Result, jvm::Value};

/// Where [`DataFrame::persist`] keeps rows on the executors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StorageLevel {
    /// In memory, and on disk what does not fit.
    #[default]
    MemoryAndDisk,
    /// The same, on two executors.
    MemoryAndDisk2,
    /// In memory. What does not fit is computed again.
    MemoryOnly,
    /// The same, on two executors.
    MemoryOnly2,
    /// On disk.
    DiskOnly,
    /// The same, on two executors.
    DiskOnly2,
    /// Outside the heap, within `spark.memory.offHeap.size`, and on disk what does not fit.
    OffHeap,
}

impl StorageLevel {
    fn spark_name(self) -> &'static str {
        match self {
            StorageLevel::MemoryAndDisk => "MEMORY_AND_DISK",
            StorageLevel::MemoryAndDisk2 => "MEMORY_AND_DISK_2",
            StorageLevel::MemoryOnly => "MEMORY_ONLY",
            StorageLevel::MemoryOnly2 => "MEMORY_ONLY_2",
            StorageLevel::DiskOnly => "DISK_ONLY",
            StorageLevel::DiskOnly2 => "DISK_ONLY_2",
            StorageLevel::OffHeap => "OFF_HEAP",
        }
    }
}

impl DataFrame {
    /// Keeps the rows on the executors once they have been computed, until [`unpersist`](Self::unpersist).
    pub fn cache(&self) -> Result<DataFrame> {
        self.transform("persist", [Value::Null])
    }

    /// [`cache`](Self::cache) at a chosen level. A frame that is cached already keeps its level.
    pub fn persist(&self, level: StorageLevel) -> Result<DataFrame> {
        self.transform("persist", [level.spark_name().into()])
    }

    /// Forgets what [`cache`](Self::cache) kept.
    pub fn unpersist(&self) -> Result<()> {
        self.call("unpersist", []).map(drop)
    }

    /// Whether [`cache`](Self::cache) is in force for this frame's plan.
    pub fn is_cached(&self) -> Result<bool> {
        self.call("isCached", [])?.try_into()
    }

    /// Computes the rows now into the [checkpoint directory](Spark::set_checkpoint_dir), and returns a frame
    /// that reads them and has no other history.
    pub fn checkpoint(&self) -> Result<DataFrame> {
        self.transform("checkpoint", [true.into()])
    }

    /// Like [`checkpoint`](Self::checkpoint), into the executors' own storage. Losing an executor loses the frame.
    pub fn local_checkpoint(&self) -> Result<DataFrame> {
        self.transform("checkpoint", [false.into()])
    }
}

impl Spark {
    /// Where [`DataFrame::checkpoint`] writes. On a cluster, every executor must reach it.
    pub fn set_checkpoint_dir(&self, directory: impl AsRef<Path>) -> Result<()> {
        self.session.call("setCheckpointDir", [path_text(directory.as_ref())?]).map(drop)
    }
}
