//! What travels to executors beside a function: shared values, counters, and code.

mod handles;
