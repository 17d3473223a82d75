//! Counts that come back to the driver.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicI64, Ordering},
    },
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::context::Link;
use crate::apply::Task;

/// A sum that functions add to and the driver reads. `Spark::counter` makes it.
///
/// Put it anywhere in a function's context. Of a task's attempts, only one that succeeds is counted.
#[derive(Clone)]
pub struct Counter {
    pub(crate) link: Link,
    pub(crate) tally: Arc<Tally>,
}

/// What one task, or the driver, has added to a counter.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    count: AtomicI64,
    reported: AtomicBool,
}

impl Tally {
    pub fn add(&self, amount: i64) {
        self.count.fetch_add(amount, Ordering::SeqCst);
        assert!(
            !self.reported.load(Ordering::SeqCst),
            "a Counter was kept and used after its task had ended"
        );
    }

    pub fn count(&self) -> i64 {
        self.count.load(Ordering::SeqCst)
    }

    pub fn report(&self) -> i64 {
        self.reported.store(true, Ordering::SeqCst);
        self.count()
    }
}

impl Counter {
    /// Adds to the sum, from any thread.
    ///
    /// # Panics
    /// If the task that received the counter has ended, since the amount would be lost.
    pub fn add(&self, amount: i64) {
        self.tally.add(amount);
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Counter").finish_non_exhaustive()
    }
}

impl Serialize for Counter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.link.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Counter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let link = Link::deserialize(deserializer)?;
        Ok(Counter { tally: Task::current().map_err(D::Error::custom)?.tally(&link.name), link })
    }
}
