//! Tells Spark's CSV reader how the sampled files are written.

use super::{Sample, shape::Shape};
use crate::{error::Result, launch::SHIM_PACKAGE, sql::DataFrameReader};

impl DataFrameReader {
    pub(super) fn set_dialect(&mut self, samples: &[Sample], shape: &Shape) {
        if !self.options.has("delimiter") {
            self.options.set_defaults(&[("sep", &shape.separator)]);
        }
        if shape.is_spaced {
            self.options.set_defaults(&[("ignoreLeadingWhiteSpace", "true")]);
        }
        if let Some(encoding) = &samples[0].encoding {
            self.options.set_defaults(&[("encoding", encoding), ("multiLine", "true")]);
        }
        // A file with line breaks in its cells cannot be split between tasks.
        let has_breaks =
            shape.header.iter().chain(&shape.rows).flatten().any(|cell| cell.contains(['\n', '\r']));
        // Read whole, a file is taken to have only the kind of line break that comes first in it, even in a cell.
        let is_mixed = samples.iter().any(|sample| {
            (1..sample.text.matches('\n').count()).contains(&sample.text.matches("\r\n").count())
        });
        if is_mixed && shape.header.iter().flatten().any(|name| name.contains('\n')) {
            self.options.set_defaults(&[("lineSep", "\r\n")]);
        }
        let can_split = !has_breaks && (is_mixed || samples.iter().any(|sample| sample.is_large));
        self.options.set_defaults(&[("multiLine", &(!can_split).to_string())]);
    }

    /// Spark's own reader skips empty lines, which in a file of one column are its nulls.
    pub(super) fn format_for(&self, samples: &[Sample], shape: &Shape) -> Result<String> {
        let choice = self.options.get("emptyRows");
        if let Some(other) = choice.filter(|choice| !["keep", "drop"].contains(choice)) {
            return Err(samples[0].refuse(1, format!("the option emptyRows is keep or drop, not {other}")));
        }
        // Where empty lines set off the header, they are only spacing.
        let is_spaced_out = !shape.title.is_empty()
            || (shape.header.is_some() && samples.iter().any(|sample| sample.text.starts_with(['\n', '\r'])));
        if shape.width > 1 || is_spaced_out || choice == Some("drop") {
            return Ok("csv".to_owned());
        }
        for sample in samples.iter().filter(|sample| sample.is_whole && choice.is_none()) {
            let (lines, filled) = (sample.text.lines(), sample.text.trim_end_matches(['\n', '\r']).lines());
            let count = filled.clone().count();
            if lines.count() > count && !filled.into_iter().any(str::is_empty) {
                return Err(sample.refuse(
                    count as u64 + 1,
                    "an empty line at the end of one column could be a null or nothing; set the option emptyRows to keep or drop",
                ));
            }
        }
        Ok(format!("{SHIM_PACKAGE}.OneColumnCsv"))
    }
}
