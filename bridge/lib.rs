#![doc = include_str!("../README.md")]

mod apply;
mod error;
mod jvm;
mod launch;
mod sql;
mod transfer;

pub use apply::{FunctionError, FunctionResult, IntoBatch, Package, Partition, Task};
/// The version of arrow-rs that batches are made of.
pub use arrow;
pub use error::{Error, Result, SparkError};
pub use launch::DEFAULT_SPARK_VERSION;
pub use sql::{
    DataFrame, DataFrameReader, DataFrameWriter, FunctionMode, IntoBatches, IntoSchema, Job, SaveMode, Spark,
    SparkBuilder,
};
pub use transfer::BatchStream;

/// The names that most programs need.
pub mod prelude {
    pub use arrow::array::{AsArray, RecordBatch};

    pub use crate::{DataFrame, FunctionResult, Package, Partition, SaveMode, Spark, Task};
}

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/sessions.md")]
#[doc = include_str!("../docs/data.md")]
#[doc = include_str!("../docs/functions.md")]
struct Manual;
