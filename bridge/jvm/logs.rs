//! Forwards the JVM's log events to `tracing`, under the target `spark`.

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, SyncSender},
    },
    thread,
    time::Duration,
};

use tracing::Level;

use super::{
    bridge,
    callback::{Callback, Registration},
    value::{Arguments, Value},
};
use crate::error::{IoContext, Result};

const MAX_WAITING_EVENTS: usize = 10_000;

/// Events are emitted on a thread of their own. A subscriber may wait for something that the program
/// holds while it waits for Spark, such as the lock on standard output.
static QUEUE: OnceLock<SyncSender<Box<dyn FnOnce() + Send>>> = OnceLock::new();
static DROPPED: AtomicUsize = AtomicUsize::new(0);

struct Logs;

pub(super) fn forward() -> Result<()> {
    let (queue, waiting) = mpsc::sync_channel(MAX_WAITING_EVENTS);
    QUEUE.get_or_init(|| queue);
    let emitter = thread::Builder::new().name("sparkbridge-logs".to_owned());
    emitter
        .spawn(|| waiting.into_iter().for_each(|emit| emit()))
        .doing(|| "start the log thread".to_owned())?;
    let registration = Registration::new(Arc::new(Logs));
    bridge::invoke("Logs".into(), "forwardTo", vec![registration.id()])?;
    registration.hand_over();
    Ok(())
}

fn enqueue(emit: impl FnOnce() + Send + 'static) {
    if QUEUE.get().is_none_or(|queue| queue.try_send(Box::new(emit)).is_err()) {
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

/// Waits briefly for the events so far to be emitted.
pub(super) fn flush() {
    let (reached, wait) = mpsc::channel::<()>();
    enqueue(|| drop(reached));
    let _ = wait.recv_timeout(Duration::from_secs(1));
}

/// The log4j level that the subscriber wants, so that Spark formats no message in vain.
pub(crate) fn level() -> &'static str {
    [
        ("TRACE", tracing::enabled!(target: "spark", Level::TRACE)),
        ("DEBUG", tracing::enabled!(target: "spark", Level::DEBUG)),
        ("INFO", tracing::enabled!(target: "spark", Level::INFO)),
    ]
    .into_iter()
    .find_map(|(name, enabled)| enabled.then_some(name))
    // Spark takes `ERROR` to mean that logging is not set up, and prints to standard error instead.
    .unwrap_or("WARN")
}

impl Callback for Logs {
    fn call(&self, level: &str, mut arguments: Arguments) -> Result<Value> {
        let (level, logger, message): (_, String, String) =
            (level.to_owned(), arguments.take()?, arguments.take()?);
        enqueue(move || emit(&level, &logger, &message));
        Ok(Value::Null)
    }
}

fn emit(level: &str, logger: &str, message: &str) {
    let dropped = DROPPED.swap(0, Ordering::Relaxed);
    if dropped > 0 {
        tracing::warn!(target: "spark", "{dropped} log events were dropped because the subscriber fell behind");
    }
    match level {
        "TRACE" => tracing::trace!(target: "spark", logger, "{message}"),
        "DEBUG" => tracing::debug!(target: "spark", logger, "{message}"),
        "INFO" => tracing::info!(target: "spark", logger, "{message}"),
        "WARN" => tracing::warn!(target: "spark", logger, "{message}"),
        _ => tracing::error!(target: "spark", logger, "{message}"),
    }
}
