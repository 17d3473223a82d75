//! JSON as lines, as an array, or as one indented value.

use std::path::Path;

use serde::de::IgnoredAny;

use super::Sample;
use crate::{
    error::Result,
    sql::{DataFrame, DataFrameReader, options::path_text},
};

impl DataFrameReader {
    /// Reads JSON: an object on each line, or one array or object over many. Malformed JSON is an error.
    pub fn json(mut self, path: impl AsRef<Path>) -> Result<DataFrame> {
        let is_strict = !self.options.has("mode");
        self.options.set_defaults(&[("mode", "FAILFAST")]);
        let samples = if self.streaming {
            Vec::new()
        } else {
            Sample::take(&self.spark, path_text(path.as_ref())?, &self.options)?
        };
        if let Some(encoding) = samples.iter().find_map(|sample| sample.encoding.as_ref()) {
            self.options.set_defaults(&[("encoding", encoding), ("multiLine", "true")]);
        }
        self.options.set_defaults(&[("multiLine", &samples.iter().any(spans_lines).to_string())]);
        if self.options.is_true("multiLine") {
            samples.iter().try_for_each(require_one_value)?;
        }
        // Spark's own message does not say where.
        let place = |sample: &Sample| {
            let fault = values(&sample.text)
                .find_map(Result::err)
                .filter(|fault| is_strict && (sample.is_whole || !fault.is_eof()))?;
            Some(sample.refuse(
                fault.line() as u64,
                format!("the JSON is malformed ({fault}); the option mode=DROPMALFORMED skips bad lines"),
            ))
        };
        self.format("json").load(path).map_err(|error| samples.iter().find_map(place).unwrap_or(error))
    }
}

fn values(text: &str) -> serde_json::StreamDeserializer<'_, serde_json::de::StrRead<'_>, IgnoredAny> {
    serde_json::Deserializer::from_str(text).into_iter()
}

/// Whether the first line leaves its value open.
fn spans_lines(sample: &Sample) -> bool {
    let first_line = sample.text.trim_start().lines().next().unwrap_or_default();
    values(first_line).any(|value| value.is_err_and(|fault| fault.is_eof()))
}

/// Spark would read the first value of such a file, and ignore the rest.
fn require_one_value(sample: &Sample) -> Result<()> {
    let mut values = values(&sample.text);
    if values.next().is_some_and(|first| first.is_ok())
        && !sample.text[values.byte_offset()..].trim().is_empty()
    {
        let line = sample.text[..values.byte_offset()].lines().count() as u64;
        return Err(sample.refuse(
            line,
            "more follows the first JSON value; put each on a line of its own in UTF-8, or all in one array",
        ));
    }
    Ok(())
}
