//! Runs Rust functions on executors: directly on the task's thread, or in a worker process.

mod channel;
mod direct;
mod entry;
mod function;
mod job_dir;
pub(crate) mod kinds;
mod package;
mod program;
mod run;
mod task;
mod worker;

pub(crate) use direct::direct_runner;
pub(crate) use entry::in_worker;
pub(crate) use function::Function;
pub use function::{FunctionError, FunctionResult, IntoBatch, Partition};
pub use package::Package;
pub(crate) use package::write_bundle;
pub(crate) use program::{executable, shared_libraries};
pub use task::Task;
