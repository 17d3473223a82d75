//! Runs Rust functions on executors: directly on the task's thread, or in a worker process.

mod address;
mod channel;
mod direct;
mod entry;
mod function;
mod guard;
mod handles;
mod job_dir;
pub(crate) mod kinds;
mod named;
mod package;
mod partition;
mod program;
mod run;
mod surroundings;
mod task;
mod worker;

#[allow(unused_imports)]
pub(crate) use address::Address;
pub(crate) use direct::direct_runner;
pub(crate) use entry::in_worker;
pub(crate) use function::{Code, Function};
pub use handles::{Broadcast, Counter, PerWorker};
pub(crate) use handles::{Context, Link};
pub use package::Package;
pub(crate) use package::write_bundle;
pub use partition::{FunctionError, FunctionResult, IntoBatch, Partition};
pub(crate) use program::{executable, shared_libraries};
pub use task::Task;
