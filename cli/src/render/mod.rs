//! Writes a query's rows in each format.

mod cells;
mod table;

use std::{
    borrow::Cow,
    collections::HashSet,
    io::{self, IsTerminal, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use cells::{Cells, json_string};
use clap::ValueEnum;
use parquet::{arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties};
use serde::{Deserialize, Serialize};
use sparkbridge::{arrow::datatypes::Schema, prelude::*, quote};
pub use table::{Screen, fit};

const ROW_GROUP_BYTES: usize = 128 << 20;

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
    format: Format,
    to_file: bool,
    to_terminal: bool,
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

pub fn terminal_width() -> usize {
    terminal_size::terminal_size().map_or(100, |(width, _)| width.0.into())
}

/// Whether a character could move the cursor, change the terminal's state, or reorder the text around it.
fn is_harmful(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// The text on one line, with such characters as escapes.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    text.chars()
        .map(|next| if is_harmful(next) { next.escape_default().to_string() } else { next.into() })
        .collect()
}

pub fn harmless_lines(text: &str) -> String {
    text.split('\n')
        .map(|line| harmless(&line.replace('\t', "    ")).into_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn write(frame: &DataFrame, style: &Style, out: &mut (dyn Write + Send)) -> Result<()> {
    match style.format {
        Format::Table => table::write(&variants_as_json(frame)?, style.screen, out),
        Format::Csv => csv(&variants_as_json(frame)?, style.to_terminal, out),
        Format::Jsonl => json_lines(frame, out),
        Format::Arrow if style.to_file => {
            let mut writer = arrow_ipc::writer::FileWriter::try_new(out, &*frame.schema()?)?;
            each_batch(frame, |batch| Ok(writer.write(batch)?))?;
            Ok(writer.finish()?)
        }
        Format::Arrow => {
            let mut writer = arrow_ipc::writer::StreamWriter::try_new(out, &*frame.schema()?)?;
            each_batch(frame, |batch| Ok(writer.write(batch).and_then(|()| writer.flush())?))?;
            Ok(writer.finish()?)
        }
        Format::Parquet => {
            require_distinct_names(&*frame.schema()?)?;
            let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
            let mut writer = ArrowWriter::try_new(out, frame.schema()?, Some(properties))?;
            each_batch(frame, |batch| {
                writer.write(batch)?;
                Ok(if writer.in_progress_size() > ROW_GROUP_BYTES { writer.flush() } else { Ok(()) }?)
            })?;
            Ok(writer.close().map(drop)?)
        }
    }
}

/// For a plan or a definition, whose lines a table would run together.
pub fn write_text(frame: &DataFrame, style: &Style, out: &mut (dyn Write + Send)) -> Result<()> {
    if style.format != Format::Table {
        return write(frame, style, out);
    }
    frame
        .collect_as::<String>()?
        .iter()
        .try_for_each(|text| Ok(writeln!(out, "{}", harmless_lines(text.trim_end()))?))
}

/// On a screen, no figure is left out, and the means and deviations have six digits.
pub fn write_summary(frame: &DataFrame, style: &Style, out: &mut (dyn Write + Send)) -> Result<()> {
    let (Format::Table, Some(screen)) = (style.format, style.screen) else {
        return write(&frame.summary()?, style, out);
    };
    let rounded = ["mean", "stddev"]
        .map(|name| (name, expr(format!("try_cast(format_string('%.6g', {name}) as double)"))));
    table::write_in_parts(&frame.summary()?.with_columns(rounded)?, screen.width, out)
}

fn each_batch(frame: &DataFrame, mut use_batch: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
    let mut batches = frame.stream()?;
    while let Some(batch) = batches.next_batch()? {
        use_batch(&batch)?;
    }
    Ok(())
}

fn variant_columns(frame: &DataFrame) -> Result<Vec<bool>> {
    Ok(frame
        .schema()?
        .fields()
        .iter()
        .map(|field| field.extension_type_name() == Some("arrow.parquet.variant"))
        .collect())
}

/// Only Spark can read a variant's bytes.
fn variants_as_json(frame: &DataFrame) -> Result<DataFrame> {
    let names =
        frame.columns()?.into_iter().zip(variant_columns(frame)?).filter_map(|(name, is)| is.then_some(name));
    let converted: Vec<_> =
        names.map(|name| (functions::to_json(quote(&name)), name)).map(|(json, name)| (name, json)).collect();
    Ok(if converted.is_empty() { frame.clone() } else { frame.with_columns(converted)? })
}

fn require_distinct_names(schema: &Schema) -> Result<()> {
    let mut seen = HashSet::new();
    match schema.fields().iter().find(|field| !seen.insert(field.name())) {
        Some(twice) => {
            bail!("two columns are named {}, and this format would lose one; rename it with AS", twice.name())
        }
        None => Ok(()),
    }
}

/// RFC 4180. A null is nothing, and an empty string is `""`.
fn csv(frame: &DataFrame, to_terminal: bool, out: &mut dyn Write) -> Result<()> {
    let names = frame.columns()?;
    // With no comma in the file, a reader would take another separator for the real one.
    let is_special =
        |byte| matches!(byte, b',' | b'"' | b'\n' | b'\r') || (names.len() == 1 && b";|\t".contains(&byte));
    let push = |line: &mut String, text: &str| {
        let text = if to_terminal { harmless(text) } else { text.into() };
        if text.is_empty() || text.bytes().any(is_special) {
            line.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            line.push_str(&text);
        }
    };
    let (mut line, mut cell) = (String::new(), String::new());
    for (index, name) in names.iter().enumerate() {
        line.extend((index > 0).then_some(','));
        push(&mut line, name);
    }
    writeln!(out, "{line}")?;
    each_batch(frame, |batch| {
        let columns = Cells::of_batch(batch)?;
        for row in 0..batch.num_rows() {
            line.clear();
            for (index, column) in columns.iter().enumerate() {
                line.extend((index > 0).then_some(','));
                if !column.is_null(row) {
                    cell.clear();
                    column.text(row, &mut cell)?;
                    push(&mut line, &cell);
                }
            }
            line.push('\n');
            out.write_all(line.as_bytes())?;
        }
        Ok(out.flush()?)
    })
}

fn json_lines(frame: &DataFrame, out: &mut dyn Write) -> Result<()> {
    require_distinct_names(&*frame.schema()?)?;
    let (variants, mut line) = (variant_columns(frame)?, String::new());
    let keys = frame.columns()?.into_iter().enumerate().map(|(index, name)| {
        let mut key = String::from(if index == 0 { "{" } else { "," });
        json_string(&name, &mut key);
        key + ":"
    });
    let keys: Vec<_> = keys.collect();
    each_batch(&variants_as_json(frame)?, |batch| {
        let columns = Cells::of_batch(batch)?;
        for row in 0..batch.num_rows() {
            line.clear();
            for ((key, column), is_json) in keys.iter().zip(&columns).zip(&variants) {
                line.push_str(key);
                if *is_json && !column.is_null(row) {
                    column.json_text(row, &mut line)
                } else {
                    column.json(row, &mut line)
                }?;
            }
            line.push_str("}\n");
            out.write_all(line.as_bytes())?;
        }
        Ok(out.flush()?)
    })
}
