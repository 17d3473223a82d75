//! What a long-running program needs: calls that can be awaited and cancelled, and a view of Spark's state.

mod action;
mod async_calls;
mod async_stream;
mod health;
mod supervisor;

pub use action::{Action, CancelHandle, RunningAction};
pub use async_stream::AsyncStream;
pub use health::{Gauges, Health};
pub use supervisor::Progress;
