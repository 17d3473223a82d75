//! A function's context, and the handles that can travel in it.

mod broadcast;
mod cache;
mod context;
mod counter;
mod per_worker;

pub use broadcast::Broadcast;
pub(super) use cache::forget;
pub(crate) use context::{Context, Link};
pub use counter::Counter;
pub(super) use counter::Tally;
pub use per_worker::PerWorker;
