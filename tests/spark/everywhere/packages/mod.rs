//! What travels to executors beside a function.

mod handles;
