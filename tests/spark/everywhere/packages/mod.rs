//! Code packages and shared values.
