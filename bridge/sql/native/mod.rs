//! Rust functions over groups and inside expressions.
