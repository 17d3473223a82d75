//! The options under which CSV and JSON files hold every value unchanged.

use super::{dataframe::DataFrame, options::Options, transform::names};
use crate::error::Result;

/// Spark's own defaults cut timestamps to milliseconds.
pub(super) const TIMESTAMPS: [(&str, &str); 2] = [
    ("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"),
    ("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"),
];

/// RFC 4180 with a header. Spark's own defaults trim strings.
const CSV_DEFAULTS: [(&str, &str); 4] = [
    ("header", "true"),
    ("escape", "\""),
    ("ignoreLeadingWhiteSpace", "false"),
    ("ignoreTrailingWhiteSpace", "false"),
];

/// Adds the defaults to `options`, and returns the frame to write.
pub(super) fn csv(
    frame: &DataFrame,
    options: &mut Options,
    partition_columns: &[String],
) -> Result<DataFrame> {
    options.set_defaults(&TIMESTAMPS);
    options.set_defaults(&CSV_DEFAULTS);
    if options.has("nullValue") {
        return Ok(frame.clone());
    }
    let lost = "a null in a CSV file's only column would be an empty line, which is skipped; set the option nullValue";
    frame.transform("refuseLoneNull", [names(partition_columns), lost.into()])
}
