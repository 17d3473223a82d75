//! What travels to executors beside a function: shared values, counters, and code.

mod handles;
mod jar;
mod library;

pub use library::{Exported, Library};
