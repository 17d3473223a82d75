//! Figures for a service's metrics and probes.

use std::time::Duration;

use serde::Serialize;

use super::Action;
use crate::{error::Result, jvm, sql::Spark};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(10);

/// What the process holds for Spark, from [`Spark::gauges`]. In a steady service none of these keeps growing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gauges {
    /// The JVM's heap in use, garbage included.
    pub heap_used_bytes: u64,
    /// The most that the heap can hold.
    pub heap_max_bytes: u64,
    /// The JVM's classes, compiled code, and direct and mapped buffers.
    pub jvm_off_heap_bytes: u64,
    /// Rust's memory that Spark keeps alive: uploads, and results that have not been handed over yet.
    pub native_bytes: u64,
    /// JVM objects that Rust holds: about one for each frame, stream, job and session.
    pub jvm_references: u64,
    /// Rust objects that the JVM holds: about one for each upload and running query.
    pub rust_references: u64,
    /// The first session and its open children.
    pub sessions: u64,
}

/// A session that works, from [`Spark::health_check`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// The executors that are connected. Local mode has one, and dynamic allocation may leave none.
    pub executors: u64,
    /// The Spark jobs that are running or queued.
    pub active_jobs: u64,
}

impl Spark {
    /// Reads the gauges. It is quick, and works after the session has stopped.
    pub fn gauges(&self) -> Result<Gauges> {
        let [heap_used_bytes, heap_max_bytes, jvm_off_heap_bytes, sessions] =
            self.call_in("Health", "gauges", [])?.into_counts()?;
        let (rust_references, native_bytes) = jvm::registered();
        Ok(Gauges {
            heap_used_bytes,
            heap_max_bytes,
            jvm_off_heap_bytes,
            native_bytes,
            jvm_references: jvm::live_references(),
            rust_references,
            sessions,
        })
    }

    /// The address of Spark's web UI, which this starts if it is not running.
    ///
    /// It has no password. With a local master it listens on loopback, and on a cluster on every address.
    pub fn web_ui(&self) -> Result<String> {
        self.call_in("Health", "webUi", [])?.try_into()
    }

    /// Checks that the context lives and that the metastore, if there is one, answers. The timeout is 10 s.
    ///
    /// It needs no task slot, so a busy session passes. After [`Error::SessionStopped`](crate::Error::SessionStopped),
    /// call [`reconnect`](Self::reconnect).
    pub fn health_check(&self) -> Action<Health> {
        let check = |spark: &Spark| {
            let [executors, active_jobs] = spark.call_in("Health", "check", [])?.into_counts()?;
            Ok(Health { executors, active_jobs })
        };
        self.action(check).timeout(HEALTH_TIMEOUT)
    }
}
