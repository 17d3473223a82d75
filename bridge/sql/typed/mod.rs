//! Frames and datasets of serde types.

mod rows;

pub use rows::RowStream;

pub use crate::typed::{FixedDecimal, batch_to_rows, rows_to_batch, rows_to_batch_with_schema, schema_of};
