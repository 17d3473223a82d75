//! Finds in what a program printed why it failed.

use crate::error::Error;

const REPORTED_LINES: usize = 30;

/// The error of an application that ended with `code` after printing `output`: its last exception, traceback or
/// panic without the JVM's frames, or else its last lines.
pub(crate) fn failure(code: i32, output: &str) -> Error {
    let is_noise = |line: &str| {
        ["at ", "... "].iter().any(|frame| line.starts_with('\t') && line.trim_start().starts_with(frame))
            || line.split(' ').nth(2) == Some("INFO")
            || line.trim().is_empty()
    };
    let lines: Vec<_> = output.lines().filter(|line| !is_noise(line)).collect();
    let begins_report = |line: &&str| {
        ["Traceback (most recent call last)", "Exception in thread ", "Error: "]
            .iter()
            .any(|start| line.starts_with(start))
            || (line.starts_with("thread '") && line.contains(" panicked at "))
    };
    let report = &lines[lines.iter().rposition(begins_report).unwrap_or(0)..];
    Error::Application { code, cause: report[report.len().saturating_sub(REPORTED_LINES)..].join("\n") }
}

#[cfg(test)]
mod tests {
    use super::failure;

    #[test]
    fn the_cause_is_the_last_report_without_frames_or_chatter() {
        let output = "27/01/02 10:00:00 WARN Utils: slow\nException in thread \"main\" Failed: job\n\tat A.b(A.java:1)\n\
                      Caused by: Root: disk full\n\t... 3 more\n27/01/02 10:00:01 INFO SparkContext: stopped\n";
        assert_eq!(
            failure(1, output).to_string(),
            "the application ended with status 1\nException in thread \"main\" Failed: job\nCaused by: Root: disk full"
        );
    }
}
