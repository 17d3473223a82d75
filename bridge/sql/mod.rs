//! The session and everything that is built from it.

mod builder;
mod caching;
mod column;
mod combine;
mod dataframe;
pub mod functions;
mod grouped;
pub(crate) mod interop;
mod job;
mod lossless_text;
mod native;
mod notebook;
mod nulls;
mod options;
mod packages;
mod reader;
mod runtime;
mod saved;
mod service;
mod session;
mod shipping;
mod sources;
mod statistics;
mod steps;
mod streaming;
mod summary;
mod tables;
mod transform;
mod typed;
mod writer;

pub use builder::{FunctionMode, SparkBuilder};
pub use caching::StorageLevel;
pub use column::{
    Column, Decimal, FrameBound, IntoColumn, IntoValue, Literal, Window, col, expr, lit, quote,
};
pub use combine::JoinType;
pub use dataframe::DataFrame;
pub use grouped::GroupedData;
pub use interop::*;
pub use job::Job;
pub use native::*;
pub use packages::*;
pub use reader::DataFrameReader;
pub use service::*;
pub use session::Spark;
pub use sources::*;
pub use streaming::*;
pub use tables::*;
pub use typed::*;
pub use writer::{DataFrameWriter, SaveMode};
