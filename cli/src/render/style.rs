//! The choice of a format, by where the rows go.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Screen;

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum Format {
    Table,
    Csv,
    Jsonl,
    Arrow,
    Parquet,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Style {
    pub(super) format: Format,
    pub(super) to_file: bool,
    pub(super) to_terminal: bool,
    /// In the shell, the room that a table must fit.
    pub screen: Option<Screen>,
}

impl Style {
    pub fn for_stdout(format: Format) -> Result<Style> {
        let style = Style { format, to_file: false, to_terminal: io::stdout().is_terminal(), screen: None };
        ensure!(!(style.to_terminal && style.is_binary()), "this format is binary; use --output or a pipe");
        Ok(style)
    }

    pub fn for_file(path: &Path, format: Option<Format>) -> Result<Style> {
        let by_extension = || match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Format::Csv),
            "jsonl" | "ndjson" | "json" => Some(Format::Jsonl),
            "arrow" | "feather" => Some(Format::Arrow),
            "parquet" => Some(Format::Parquet),
            "txt" => Some(Format::Table),
            _ => None,
        };
        let unknown = || {
            format!(
                "{} does not end in .csv, .jsonl, .arrow, .parquet or .txt, so it needs --format",
                path.display()
            )
        };
        Ok(Style {
            format: format.or_else(by_extension).with_context(unknown)?,
            to_file: true,
            to_terminal: false,
            screen: None,
        })
    }

    pub fn is_binary(&self) -> bool {
        matches!(self.format, Format::Arrow | Format::Parquet)
    }
}
