//! JSON as lines, as an array, or as one indented value.

use std::path::Path;

use serde::de::IgnoredAny;

use super::{Sample, keys::Keys};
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
        for sample in &samples {
            match self.options.is_true("multiLine") {
                true => require_one_value(sample, 0, &sample.text)?,
                false => (0..)
                    .zip(sample.text.lines().flat_map(|line| line.split('\r')))
                    .try_for_each(|(index, line)| require_one_value(sample, index, line))?,
            }
        }
        // Read whole, a file would be dropped whole.
        let hint = if self.options.is_true("multiLine") {
            ""
        } else {
            "; the option mode=DROPMALFORMED skips bad lines"
        };
        // Spark's own message does not say where.
        let place = |sample: &Sample| {
            let fault = values(&sample.text)
                .find_map(Result::err)
                .filter(|fault| is_strict && (sample.is_whole || !fault.is_eof()))?;
            Some(sample.refuse(fault.line() as u64, format!("the JSON is malformed ({fault}){hint}")))
        };
        let load = |reader: DataFrameReader| {
            reader.format("json").load(&path).map_err(|error| samples.iter().find_map(place).unwrap_or(error))
        };
        let mut frame = load(self.clone())?;
        if self.schema.is_some() || self.streaming {
            return Ok(frame);
        }
        let keys = Keys::of(&samples);
        if let Some(problem) = keys.rounded_in(&frame)?.filter(|_| !self.options.has("prefersDecimal")) {
            // Spark fails where a decimal would need an exponent.
            frame = load(self.option("prefersDecimal", true)).map_err(|_| problem)?;
            keys.rounded_in(&frame)?.map_or(Ok(()), Err)?;
        }
        keys.in_order(frame)
    }
}

fn values(text: &str) -> serde_json::StreamDeserializer<'_, serde_json::de::StrRead<'_>, IgnoredAny> {
    serde_json::Deserializer::from_str(text).into_iter()
}

/// Whether the first line leaves a value open that goes on, and is no line that was merely cut short.
fn spans_lines(sample: &Sample) -> bool {
    let text = sample.text.trim_start();
    let Some((first_line, rest)) = text.split_once(['\n', '\r']) else {
        return text.starts_with('[') && !sample.is_whole;
    };
    let is_broken = values(text).next().is_some_and(|value| value.is_err_and(|fault| !fault.is_eof()));
    let has_lines = rest
        .split(['\n', '\r'])
        .find(|line| !line.is_empty())
        .is_some_and(|line| line.starts_with('{') && values(line).all(|value| value.is_ok()));
    values(first_line).any(|value| value.is_err_and(|fault| fault.is_eof())) && !(is_broken && has_lines)
}

/// Spark would read the first value of `text`, and ignore the rest.
fn require_one_value(sample: &Sample, lines_before: u64, text: &str) -> Result<()> {
    let mut values = values(text);
    // Spark itself refuses what starts otherwise.
    if text.trim_start().starts_with(['{', '['])
        && values.next().is_some_and(|first| first.is_ok())
        && !matches!(text[values.byte_offset()..].trim(), "" | ",")
    {
        let line = lines_before + text[..values.byte_offset()].lines().count() as u64;
        return Err(sample.refuse(
            line,
            "more follows the first JSON value; put each on a line of its own in UTF-8, or all in one array",
        ));
    }
    Ok(())
}
