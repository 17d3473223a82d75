//! Groups and user-defined functions.
