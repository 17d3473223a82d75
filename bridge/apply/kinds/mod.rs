//! Turns each kind of user function into a [`Function`](super::Function): batches in, batches out.

#[cfg(feature = "host")]
pub mod aggregate;
#[cfg(feature = "host")]
pub mod groups;
pub mod scalar;
#[cfg(feature = "host")]
pub mod table;
pub mod typed;
