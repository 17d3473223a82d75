//! The session and everything that is built from it.

mod builder;
mod column;
mod combine;
mod dataframe;
pub mod functions;
mod grouped;
mod job;
mod lossless_text;
mod native;
mod options;
mod packages;
mod reader;
mod runtime;
mod session;
mod shipping;
mod sources;
mod steps;
mod tables;
mod transform;
mod typed;
mod writer;

pub use builder::{FunctionMode, SparkBuilder};
pub use column::{
    Column, Decimal, FrameBound, IntoColumn, IntoValue, Literal, Window, col, expr, lit, quote,
};
pub use combine::JoinType;
pub use dataframe::DataFrame;
pub use grouped::GroupedData;
pub use job::Job;
pub use native::*;
pub use packages::*;
pub use reader::DataFrameReader;
pub use session::Spark;
pub use sources::*;
pub use tables::*;
pub use typed::*;
pub use writer::{DataFrameWriter, SaveMode};
