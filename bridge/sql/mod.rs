//! The session and everything that is built from it.

mod builder;
mod column;
mod combine;
mod dataframe;
pub mod functions;
mod grouped;
mod job;
mod options;
mod reader;
mod runtime;
mod session;
mod sources;
mod steps;
mod transform;
mod writer;

pub use builder::{FunctionMode, SparkBuilder};
pub use column::{
    Column, Decimal, FrameBound, IntoColumn, IntoValue, Literal, Window, col, expr, lit, quote,
};
pub use combine::JoinType;
pub use dataframe::DataFrame;
pub use grouped::GroupedData;
pub use job::Job;
pub use reader::DataFrameReader;
pub use session::Spark;
pub use sources::{IntoBatches, IntoSchema};
pub use writer::{DataFrameWriter, SaveMode};
