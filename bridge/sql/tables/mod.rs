//! The catalog, and writing to its tables.
