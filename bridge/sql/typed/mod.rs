//! Frames and datasets of serde types.

mod dataset;
mod rows;

pub use dataset::{Dataset, Elements, Steps, Stored};
pub use rows::RowStream;

pub use crate::typed::{FixedDecimal, batch_to_rows, rows_to_batch, rows_to_batch_with_schema, schema_of};
