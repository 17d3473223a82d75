//! Set-up that runs once in each worker.

use std::{fmt, sync::Arc};

use once_cell::sync::OnceCell;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{cache, context::Link};
use crate::apply::FunctionResult;

/// A value that each worker builds for itself and keeps between tasks, such as a model or a connection pool.
/// `Spark::per_worker` makes it.
///
/// Put it anywhere in a function's context. The value is dropped when no handle, frame or view uses it any more.
pub struct PerWorker<T> {
    link: Link,
    cell: Arc<OnceCell<T>>,
}

impl<T> PerWorker<T> {
    pub(crate) fn new(link: Link) -> PerWorker<T> {
        PerWorker { link, cell: Arc::default() }
    }

    /// This worker's value. The first caller runs `set_up` while others wait; if it fails, the next one tries.
    pub fn get_or_init(&self, set_up: impl FnOnce() -> FunctionResult<T>) -> FunctionResult<&T> {
        self.cell.get_or_try_init(set_up)
    }
}

impl<T> Clone for PerWorker<T> {
    fn clone(&self) -> Self {
        PerWorker { link: self.link.clone(), cell: self.cell.clone() }
    }
}

impl<T> fmt::Debug for PerWorker<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerWorker").finish_non_exhaustive()
    }
}

impl<T> Serialize for PerWorker<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.link.serialize(serializer)
    }
}

impl<'de, T: Send + Sync + 'static> Deserialize<'de> for PerWorker<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let link = Link::deserialize(deserializer)?;
        Ok(PerWorker { cell: cache::cell(&link.name), link })
    }
}
