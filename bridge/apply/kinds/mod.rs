//! Turns each kind of user function into a [`Function`](super::Function): batches in, batches out.

pub mod aggregate;
pub mod groups;
pub mod scalar;
pub mod table;
pub mod typed;
