//! References to JVM objects that any thread may hold and drop.

use std::{
    mem::{self, ManuallyDrop},
    ops::Deref,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use jni::{objects::JObject, refs::Global};

use super::{bridge, threads, value::Value};
use crate::error::Result;

#[derive(Debug, Clone)]
pub(crate) struct Object(Arc<Reference>);

#[derive(Debug)]
struct Reference(ManuallyDrop<Global<JObject<'static>>>);

static LIVE_REFERENCES: AtomicU64 = AtomicU64::new(0);

pub(crate) fn live_references() -> u64 {
    LIVE_REFERENCES.load(Ordering::Relaxed)
}

impl Object {
    pub(super) fn new(global: Global<JObject<'static>>) -> Object {
        LIVE_REFERENCES.fetch_add(1, Ordering::Relaxed);
        Object(Arc::new(Reference(ManuallyDrop::new(global))))
    }

    pub(super) fn as_java(&self) -> &JObject<'static> {
        &self.0.0
    }

    /// Calls the public method of that name; the shim's classes have no overloads.
    pub fn call(&self, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<Value> {
        bridge::call(self.clone().into(), method, arguments.into())
    }

    /// Calls a method of one of the shim's Scala objects, with this as its first argument.
    pub fn call_in(&self, object: &str, method: &'static str, rest: impl Into<Vec<Value>>) -> Result<Value> {
        bridge::call(object.into(), method, [self.clone().into()].into_iter().chain(rest.into()).collect())
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        LIVE_REFERENCES.fetch_sub(1, Ordering::Relaxed);
        // SAFETY: the field is not used again.
        let global = unsafe { ManuallyDrop::take(&mut self.0) };
        if !threads::is_attached() {
            // Dropping it here would attach this thread.
            tidy_later(Box::new(move || drop(global)));
        }
    }
}

/// An object whose `close` method runs soon after Rust lets go of it.
#[derive(Debug)]
pub(crate) struct Handle(Object);

impl TryFrom<Value> for Handle {
    type Error = crate::Error;

    fn try_from(value: Value) -> Result<Handle> {
        value.try_into().map(Handle)
    }
}

impl Deref for Handle {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let object = self.0.clone();
        tidy_later(Box::new(move || {
            if let Err(error) = object.call("close", []) {
                tracing::warn!("cannot release a JVM object: {error}");
            }
        }));
    }
}

type Chore = Box<dyn FnOnce() + Send>;

struct Chores {
    waiting: Vec<Chore>,
    being_done: bool,
}

fn chores() -> MutexGuard<'static, Chores> {
    static CHORES: Mutex<Chores> = Mutex::new(Chores { waiting: Vec::new(), being_done: false });
    CHORES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Queues a chore for one bridge thread, so that `Drop` never waits for the JVM.
fn tidy_later(chore: Chore) {
    let mut queue = chores();
    queue.waiting.push(chore);
    if !queue.being_done {
        queue.being_done = threads::spawn(do_chores, drop).is_ok();
    }
}

fn do_chores() -> Result<()> {
    loop {
        let mut queue = chores();
        let batch = mem::take(&mut queue.waiting);
        if batch.is_empty() {
            queue.being_done = false;
            return Ok(());
        }
        drop(queue);
        batch.into_iter().for_each(|chore| chore());
    }
}
