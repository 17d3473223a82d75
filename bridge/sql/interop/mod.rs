//! Existing JVM and Python code: calling it, running it in the session, and serving the session to it.

pub(crate) mod application;
mod connect;
mod convert;
mod failure;
mod guest;
#[cfg(feature = "j4rs")]
mod j4rs;
mod jars;
mod object;
mod value;

pub use application::Application;
pub use connect::{ConnectOptions, ConnectServer};
pub use convert::FromJava;
pub(crate) use failure::failure;
pub use guest::RunStatus;
pub use object::{JavaClass, Jvm};
pub use value::{JavaObject, JavaValue};
