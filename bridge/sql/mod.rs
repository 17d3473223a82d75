//! The session and everything that is built from it.

mod builder;
mod dataframe;
mod job;
mod options;
mod reader;
mod runtime;
mod session;
mod sources;
mod steps;
mod writer;

pub use builder::{FunctionMode, SparkBuilder};
pub use dataframe::DataFrame;
pub use job::Job;
pub use reader::DataFrameReader;
pub use session::Spark;
pub use sources::{IntoBatches, IntoSchema};
pub use writer::{DataFrameWriter, SaveMode};
