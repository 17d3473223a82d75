//! Structured Streaming.

mod query;
mod writer;

pub use query::StreamingQuery;
pub use writer::{DataStreamWriter, OutputMode, Trigger};

use super::{dataframe::DataFrame, transform::names};
use crate::error::Result;

impl DataFrame {
    /// Whether the frame reads a stream, and so runs only through [`write_stream`](Self::write_stream).
    pub fn is_streaming(&self) -> Result<bool> {
        self.call("isStreaming", [])?.try_into()
    }

    /// Lets Spark drop state, and rows, whose time in `column` is more than `delay` behind the latest.
    ///
    /// `delay` is an interval such as `10 minutes`.
    pub fn with_watermark(&self, column: &str, delay: &str) -> Result<DataFrame> {
        self.transform("withWatermark", [column.into(), delay.into()])
    }

    /// Like [`drop_duplicates`](Self::drop_duplicates), remembering each key only for the watermark's delay.
    pub fn drop_duplicates_within_watermark(
        &self,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<DataFrame> {
        self.transform("dropDuplicatesWithinWatermark", [names(keys)])
    }
}
