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
/// The version of chrono that date and time constants are made of.
pub use chrono;
pub use error::{Error, Result, SparkError};
pub use launch::DEFAULT_SPARK_VERSION;
pub use sql::{
    Column, DataFrame, DataFrameReader, DataFrameWriter, Decimal, FrameBound, FunctionMode, GroupedData,
    IntoBatches, IntoColumn, IntoSchema, IntoValue, Job, JoinType, Literal, SaveMode, Spark, SparkBuilder,
    Window, col, expr, functions, lit, quote,
};
pub use transfer::BatchStream;

/// The names that most programs need.
pub mod prelude {
    pub use arrow::array::{AsArray, RecordBatch};

    pub use crate::{
        Column, DataFrame, FrameBound, FunctionResult, JoinType, Package, Partition, SaveMode, Spark, Task,
        Window, col, expr, functions, lit,
    };
}

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../docs/sessions.md")]
#[doc = include_str!("../docs/data.md")]
#[doc = include_str!("../docs/frames.md")]
#[doc = include_str!("../docs/functions.md")]
struct Manual;
