//! Frames and datasets of serde types.
