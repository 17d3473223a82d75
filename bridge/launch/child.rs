//! Runs the helper programs that start-up needs.

use std::process::{Command, Output, Stdio};

use crate::error::{Error, IoContext, Result};

const REPORTED_LINES: usize = 30;

/// Runs `command` to its end. A failure carries the end of all that it printed.
pub(super) fn run(command: &mut Command, action: &str) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.doing(|| format!("{action} with {}", command.get_program().display()))?;
    if output.status.success() {
        return Ok(output);
    }
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let lines: Vec<_> =
        printed.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("\tat ")).collect();
    let tail = lines[lines.len().saturating_sub(REPORTED_LINES)..].join("\n");
    Err(Error::Launch(format!("cannot {action} ({}):\n{tail}", output.status)))
}
