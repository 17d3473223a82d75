//! Forwards the JVM's log events to `tracing`, under the target `spark`.

use std::sync::Arc;

use tracing::Level;

use super::{
    bridge,
    callback::{Callback, Registration},
    value::{Arguments, Value},
};
use crate::error::Result;

struct Logs;

pub(super) fn forward() -> Result<()> {
    let registration = Registration::new(Arc::new(Logs));
    bridge::invoke("Logs".into(), "forwardTo", vec![registration.id()])?;
    registration.hand_over();
    Ok(())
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
        let (logger, message): (String, String) = (arguments.take()?, arguments.take()?);
        match level {
            "TRACE" => tracing::trace!(target: "spark", logger, "{message}"),
            "DEBUG" => tracing::debug!(target: "spark", logger, "{message}"),
            "INFO" => tracing::info!(target: "spark", logger, "{message}"),
            "WARN" => tracing::warn!(target: "spark", logger, "{message}"),
            _ => tracing::error!(target: "spark", logger, "{message}"),
        }
        Ok(Value::Null)
    }
}
