//! Shapes of function: each turns a user's closure into one from batches to batches.
