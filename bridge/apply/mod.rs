//! Runs Rust functions on executors: directly on the task's thread, or in a worker process.

// A package is built from these alone.
mod export;
mod guard;
mod handles;
mod job_dir;
pub(crate) mod kinds;
mod partition;
mod task;

#[cfg(feature = "host")]
mod address;
#[cfg(feature = "host")]
mod channel;
#[cfg(feature = "host")]
mod direct;
#[cfg(feature = "host")]
mod entry;
#[cfg(feature = "host")]
mod function;
#[cfg(feature = "host")]
pub(crate) mod library;
#[cfg(feature = "host")]
mod named;
#[cfg(feature = "host")]
mod package;
#[cfg(feature = "host")]
mod program;
#[cfg(feature = "host")]
mod run;
#[cfg(feature = "host")]
mod source;
#[cfg(feature = "host")]
mod surroundings;
#[cfg(feature = "host")]
mod trees;
#[cfg(feature = "host")]
mod worker;

#[cfg(not(feature = "host"))]
pub use crate::decimal::{Decimal, FixedDecimal};
pub use export::*;
pub use handles::{Broadcast, Counter, PerWorker};
#[cfg(not(feature = "host"))]
pub use kinds::typed::{RowFn, UdfArgument, UdfResult, WithContext, WithState};
pub use partition::{FunctionError, FunctionResult, IntoBatch, Partition};
pub use task::Task;
#[cfg(feature = "host")]
pub(crate) use {
    direct::direct_runner,
    entry::{in_worker, is_privileged},
    function::{Code, Function},
    handles::{Context, Link},
    package::{is_url, write_bundle},
    program::{executable, shared_libraries},
};
#[cfg(feature = "host")]
pub use {package::Package, source::Build};
