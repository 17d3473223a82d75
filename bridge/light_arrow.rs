//! Arrow's arrays and types under their usual paths. The feature `kernels` gives all of arrow-rs instead.

pub use arrow_array::ffi;
pub use arrow_buffer::buffer;

/// Arrays, their builders and batches.
pub mod array {
    pub use arrow_array::{builder::*, cast::*, iterator::*, *};
}

/// Types and schemas.
pub mod datatypes {
    pub use arrow_array::types::*;
    pub use arrow_buffer::{ArrowNativeType, i256};
    pub use arrow_schema::{DataType, Field, FieldRef, Fields, IntervalUnit, Schema, SchemaRef, TimeUnit};
}

/// Arrow's error.
pub mod error {
    pub use arrow_schema::ArrowError;
}
