//! Tables for people: whole and streamed for scripts, or fitted to the screen in the shell.

use std::{io::Write, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sparkbridge::{
    args,
    arrow::{
        array::{ArrayRef, RecordBatchOptions},
        compute::cast,
        datatypes::{DataType, Schema},
    },
    prelude::*,
};
use unicode_width::UnicodeWidthStr;

use super::{cells::Cells, each_batch, fit, harmless};

/// A streamed table takes its widths from this many rows. A later, wider value sticks out.
const MEASURED_ROWS: usize = 1000;
/// One very long value should not pad every other row.
const MAX_PADDING: usize = 200;
/// Columns are left out before any gets narrower than this.
const NARROWEST: usize = 16;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Screen {
    pub width: usize,
    pub rows: u32,
}

struct Layout {
    widths: Vec<usize>,
    numeric: Vec<bool>,
    cuts: bool,
}

pub fn write(frame: &DataFrame, screen: Option<Screen>, out: &mut dyn Write) -> Result<()> {
    let schema = frame.schema()?;
    let has_zone =
        schema.fields().iter().any(|field| matches!(field.data_type(), DataType::Timestamp(_, Some(_))));
    let zone = if has_zone { session_zone(frame.spark())? } else { String::new() };
    let names = schema.fields().iter().map(|field| harmless(field.name()).into_owned()).collect();
    let types = frame
        .dtypes()?
        .iter()
        .map(|(_, name)| harmless(name.split('<').next().unwrap_or(name)).into_owned())
        .collect();
    let numeric = numeric_columns(&schema);
    let mut waiting: Vec<Vec<String>> = vec![names, types];

    let Some(screen) = screen else {
        let mut layout = None;
        each_batch(frame, |batch| {
            waiting.extend(texts(batch, &zone)?);
            if layout.is_some() || waiting.len() > MEASURED_ROWS {
                layout = Some(write_waiting(layout.take(), &mut waiting, &numeric, out)?);
            }
            Ok(())
        })?;
        return write_waiting(layout, &mut waiting, &numeric, out)?.foot(out);
    };
    for batch in frame.limit(screen.rows.saturating_add(1).min(i32::MAX as u32))?.collect()? {
        waiting.extend(texts(&batch, &zone)?);
    }
    write_fitted(waiting, &numeric, screen, out)
}

/// Every row and column, in as many tables as the width needs. Each starts with the first column.
pub fn write_in_parts(frame: &DataFrame, width: usize, out: &mut dyn Write) -> Result<()> {
    let mut rows = vec![frame.columns()?];
    for batch in frame.collect()? {
        rows.extend(texts(&batch, "UTC")?);
    }
    let numeric = numeric_columns(&*frame.schema()?);
    let cap = (width.saturating_sub(7) / 2).clamp(1, 2 * NARROWEST);
    let widths: Vec<_> =
        Layout::measure(&rows, &numeric).widths.iter().map(|width| cap.min(*width)).collect();
    let mut columns = (1..widths.len()).peekable();
    while let Some(first) = columns.next() {
        let mut part = vec![0, first];
        while let Some(next) = columns.next_if(|next| {
            part.iter().chain([next]).map(|column| widths[*column] + 3).sum::<usize>() < width
        }) {
            part.push(next);
        }
        fn pick<T: Clone>(part: &[usize], all: &[T]) -> Vec<T> {
            part.iter().map(|column| all[*column].clone()).collect()
        }
        let layout = Layout { widths: pick(&part, &widths), numeric: pick(&part, &numeric), cuts: true };
        let layout = layout.head(&[pick(&part, &rows[0])], out)?;
        rows[1..].iter().try_for_each(|row| layout.row(&pick(&part, row), out))?;
        layout.foot(out)?;
    }
    Ok(())
}

fn numeric_columns(schema: &Schema) -> Vec<bool> {
    schema.fields().iter().map(|field| field.data_type().is_numeric()).collect()
}

/// In a spelling that Arrow knows. Java has more, such as `GMT+8` and `PST`.
fn session_zone(spark: &Spark) -> Result<String> {
    let zone = spark.conf("spark.sql.session.timeZone")?.unwrap_or_default();
    let java = spark
        .jvm()
        .class("org.apache.spark.sql.catalyst.util.DateTimeUtils")?
        .call("getZoneId", args![zone])?;
    let zone: String = java.call("normalized", [])?.call("getId", [])?.get()?;
    Ok(if zone == "Z" { "UTC".to_owned() } else { zone })
}

/// Until there is a layout, `rows` start with the names and the types.
fn write_waiting(
    layout: Option<Layout>,
    rows: &mut Vec<Vec<String>>,
    numeric: &[bool],
    out: &mut dyn Write,
) -> Result<Layout> {
    let layout = match layout {
        Some(layout) => layout,
        None => Layout::measure(rows, numeric).head(rows.drain(..2).as_slice(), out)?,
    };
    rows.drain(..).try_for_each(|row| layout.row(&row, out))?;
    out.flush()?;
    Ok(layout)
}

/// `rows` start with the names and the types.
fn write_fitted(
    mut rows: Vec<Vec<String>>,
    numeric: &[bool],
    screen: Screen,
    out: &mut dyn Write,
) -> Result<()> {
    let has_more = rows.len() - 2 > screen.rows as usize;
    rows.truncate(screen.rows as usize + 2);
    let (mut layout, count) = (Layout::measure(&rows, numeric), rows.len() - 2);
    let needed =
        |widths: &[usize], cap: usize| widths.iter().map(|width| cap.min(*width) + 3).sum::<usize>() + 1;
    let shown = (2..=numeric.len())
        .take_while(|count| needed(&layout.widths[..*count], NARROWEST) <= screen.width)
        .last()
        .unwrap_or(1);
    let cap = (1..=MAX_PADDING)
        .rev()
        .find(|cap| needed(&layout.widths[..shown], *cap) <= screen.width)
        .unwrap_or(1);
    layout = Layout {
        widths: layout.widths[..shown].iter().map(|width| cap.min(*width)).collect(),
        cuts: true,
        ..layout
    };

    let layout = layout.head(&rows[..2], out)?;
    rows[2..].iter().try_for_each(|row| layout.row(row, out))?;
    layout.foot(out)?;
    let is_cut = rows.iter().any(|row| row[..shown].iter().any(|text| text.width() > cap));
    let notes = [
        Some(if has_more {
            format!("The first {count} rows (.rows N shows more)")
        } else {
            format!("{count} row{}", if count == 1 { "" } else { "s" })
        }),
        (shown < numeric.len()).then(|| format!("{shown} of {} columns", numeric.len())),
        is_cut.then(|| "long values cut at …".to_owned()),
    ];
    let whole = if is_cut || shown < numeric.len() { " (.format jsonl shows all)" } else { "" };
    Ok(writeln!(out, "{}{whole}", notes.into_iter().flatten().collect::<Vec<_>>().join(", "))?)
}

fn texts(batch: &RecordBatch, zone: &str) -> Result<Vec<Vec<String>>> {
    let in_zone = |column: &ArrayRef| match column.data_type() {
        DataType::Timestamp(unit, Some(_)) => cast(column, &DataType::Timestamp(*unit, Some(zone.into()))),
        _ => Ok(column.clone()),
    };
    let columns = batch.columns().iter().map(in_zone).collect::<Result<Vec<_>, _>>()?;
    let fields = batch.schema_ref().fields().iter().zip(&columns);
    let fields: Vec<_> =
        fields.map(|(field, column)| (**field).clone().with_data_type(column.data_type().clone())).collect();
    let batch = RecordBatch::try_new_with_options(
        Arc::new(Schema::new(fields)),
        columns,
        &RecordBatchOptions::new(),
    )?;
    let columns = Cells::for_people(&batch)?;
    let text = |column: &Cells, row| {
        if column.is_null(row) {
            return Ok("NULL".to_owned());
        }
        let mut text = String::new();
        column.text(row, &mut text)?;
        // Quotes tell these from a null and from padding.
        let is_unclear = text == "NULL" || text.is_empty() || text.trim() != text || text.starts_with('"');
        Ok(harmless(&if is_unclear { format!("\"{text}\"") } else { text }).into_owned())
    };
    (0..batch.num_rows()).map(|row| columns.iter().map(|column| text(column, row)).collect()).collect()
}

impl Layout {
    fn measure(rows: &[Vec<String>], numeric: &[bool]) -> Layout {
        let width =
            |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(MAX_PADDING);
        Layout { widths: (0..numeric.len()).map(width).collect(), numeric: numeric.to_vec(), cuts: false }
    }

    fn head(self, titles: &[Vec<String>], out: &mut dyn Write) -> Result<Layout> {
        self.rule(['┌', '┬', '┐'], out)?;
        titles.iter().try_for_each(|row| self.row(row, out))?;
        self.rule(['├', '┼', '┤'], out).map(|()| self)
    }

    fn foot(&self, out: &mut dyn Write) -> Result<()> {
        self.rule(['└', '┴', '┘'], out)
    }

    fn rule(&self, [left, middle, right]: [char; 3], out: &mut dyn Write) -> Result<()> {
        let lines: Vec<_> = self.widths.iter().map(|width| "─".repeat(width + 2)).collect();
        Ok(writeln!(out, "{left}{}{right}", lines.join(&middle.to_string()))?)
    }

    fn row(&self, texts: &[String], out: &mut dyn Write) -> Result<()> {
        for ((text, width), is_number) in texts.iter().zip(&self.widths).zip(&self.numeric) {
            let text = if self.cuts { &fit(text, *width) } else { text };
            let padding = width.saturating_sub(text.width());
            let (before, after) = if *is_number { (padding, 0) } else { (0, padding) };
            write!(out, "│ {:before$}{text}{:after$} ", "", "")?;
        }
        Ok(writeln!(out, "│")?)
    }
}
