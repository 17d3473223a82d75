//! Large read-only values.

use std::{fmt, fs, ops::Deref, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
};

use super::{cache, context::Link};
use crate::apply::{FunctionResult, Task};

/// A read-only value that is sent once to each executor, and decoded once in each worker. `Spark::broadcast`
/// makes it.
///
/// Put it anywhere in a function's context. It dereferences to the value, in the function and on the driver.
pub struct Broadcast<T> {
    link: Link,
    value: Arc<T>,
}

impl<T> Broadcast<T> {
    pub(crate) fn new(link: Link, value: T) -> Broadcast<T> {
        Broadcast { link, value: Arc::new(value) }
    }
}

impl<T> Deref for Broadcast<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Clone for Broadcast<T> {
    fn clone(&self) -> Self {
        Broadcast { link: self.link.clone(), value: self.value.clone() }
    }
}

impl<T> fmt::Debug for Broadcast<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broadcast").finish_non_exhaustive()
    }
}

impl<T> Serialize for Broadcast<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.link.serialize(serializer)
    }
}

impl<'de, T: DeserializeOwned + Send + Sync + 'static> Deserialize<'de> for Broadcast<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let link = Link::deserialize(deserializer)?;
        let file = Task::current().map_err(D::Error::custom)?.shipped_file(&link.name);
        let read = || -> FunctionResult<Arc<T>> { Ok(Arc::new(rmp_serde::from_slice(&fs::read(file)?)?)) };
        let value = cache::cell(&link.name).get_or_try_init(read).cloned();
        Ok(Broadcast {
            link,
            value: value.map_err(|error| D::Error::custom(format!("in a broadcast, {error}")))?,
        })
    }
}
