//! Writes a query's rows in each format.

mod cells;
mod digits;
mod lines;
mod parquet;
mod style;
mod table;
mod terminal;

use std::{collections::HashSet, io::Write};

use anyhow::{Result, bail};
use sparkbridge::{arrow::datatypes::Schema, prelude::*, quote};
pub use style::{Format, Style};
pub use table::Screen;
pub use terminal::{fit, harmless, harmless_lines, terminal_width};

pub fn write(frame: &DataFrame, style: &Style, out: &mut (dyn Write + Send)) -> Result<()> {
    match style.format {
        Format::Table => table::write(&variants_as_json(frame)?, style.screen, out),
        Format::Csv => lines::csv(&variants_as_json(frame)?, style.to_terminal, out),
        Format::Jsonl => lines::json(frame, out),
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
        Format::Parquet => parquet::write(frame, out),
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
    let variants = frame.columns()?.into_iter().zip(variant_columns(frame)?).filter(|(_, is)| *is);
    let converted: Vec<_> =
        variants.map(|(name, _)| (name.clone(), functions::to_json(quote(&name)))).collect();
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
