//! Reads CSV and JSON as people save them. A bounded sample decides how, and every row is checked against that.

mod columns;
mod csv;
mod dialect;
mod json;
mod keys;
mod shape;
mod spelling;

use super::{options::Options, session::Spark};
use crate::{
    error::{Error, Result},
    jvm::{Arguments, Value},
};

/// The start of one of the files that a path names.
struct Sample {
    file: String,
    /// Whole lines, without a byte-order mark.
    text: String,
    is_whole: bool,
    /// What a byte-order mark says, unless that is UTF-8.
    encoding: Option<String>,
    /// Whether Spark would give the file to several tasks.
    is_large: bool,
    /// What univocity's detector makes of it.
    likely_separator: String,
}

impl Sample {
    /// Leaves out empty files.
    fn take(spark: &Spark, path: Value, options: &Options) -> Result<Vec<Sample>> {
        let read = |sample: Value| {
            let mut parts = Arguments::try_from(sample)?;
            Ok(Sample {
                file: parts.take()?,
                text: parts.take()?,
                is_whole: parts.take()?,
                encoding: parts.take()?,
                is_large: parts.take()?,
                likely_separator: parts.take()?,
            })
        };
        spark.call_in("Samples", "take", [path, options.to_value()])?.each(read)
    }

    fn refuse(&self, line: u64, problem: impl std::fmt::Display) -> Error {
        Error::InvalidArgument(format!("{}, line {line}: {problem}", self.file))
    }
}
