//! Typed datasets.
