#![doc = include_str!("../README.md")]

mod apply;
mod error;
mod jvm;
mod launch;
mod sql;
mod transfer;
mod typed;

pub use apply::*;
/// The version of arrow-rs that batches are made of.
pub use arrow;
/// The version of chrono that date and time constants are made of.
pub use chrono;
pub use error::{Error, Result, SparkError};
pub use launch::DEFAULT_SPARK_VERSION;
pub use sql::*;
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
#[doc = include_str!("../docs/tables.md")]
#[doc = include_str!("../docs/rows.md")]
#[doc = include_str!("../docs/datasets.md")]
#[doc = include_str!("../docs/udfs.md")]
#[doc = include_str!("../docs/packages.md")]
#[doc = include_str!("../docs/services.md")]
#[doc = include_str!("../docs/streaming.md")]
struct Manual;
