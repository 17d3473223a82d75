//! The process's one JVM. All raw JNI lives here.
//!
//! The program's own threads are never attached: the JVM would put guard pages into their stacks and
//! run Spark's deep recursion on them. Calls run on bridge threads instead.

mod bridge;
mod callback;
mod exception;
mod exit;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) mod hosted;
mod logs;
mod marshal;
mod object;
mod threads;
mod value;
mod vm;

pub(crate) use bridge::{call_later, shim};
pub(crate) use callback::{Callback, Registration, registered};
pub(crate) use exception::to_error;
pub(crate) use logs::level as log_level;
pub(crate) use object::{Handle, Object, live_references};
pub(crate) use threads::spawn;
pub(crate) use value::{Arguments, Value};
pub(crate) use vm::start;
