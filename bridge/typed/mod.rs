//! Converts between serde types and Arrow batches.
