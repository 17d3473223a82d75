//! The values that outlive a task in this process, by the name of their handle.

use std::{
    any::Any,
    collections::BTreeMap,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use once_cell::sync::OnceCell;

/// A package may read one handle as several types.
type Cells = Vec<Arc<dyn Any + Send + Sync>>;

fn cache() -> MutexGuard<'static, BTreeMap<String, Cells>> {
    static CACHE: Mutex<BTreeMap<String, Cells>> = Mutex::new(BTreeMap::new());
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn cell<T: Send + Sync + 'static>(name: &str) -> Arc<OnceCell<T>> {
    let mut cache = cache();
    let cells = cache.entry(name.to_owned()).or_default();
    cells.iter().find_map(|cell| cell.clone().downcast().ok()).unwrap_or_else(|| {
        let cell = Arc::new(OnceCell::new());
        cells.push(cell.clone());
        cell
    })
}

/// Drops the values of the handles whose names start with `prefix`.
pub(crate) fn forget(prefix: &str) {
    let mut forgotten = Vec::new();
    cache().retain(|name, cells| {
        let keep = !name.starts_with(prefix);
        if !keep {
            forgotten.append(cells);
        }
        keep
    });
    // A destructor is the user's code, and there is no task left to fail.
    for cell in forgotten {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(cell)));
    }
}
