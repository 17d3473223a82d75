//! The formats with a line for each row: CSV and JSON Lines.

use std::io::Write;

use anyhow::Result;
use sparkbridge::DataFrame;

use super::{
    cells::{Cells, json_string},
    each_batch, harmless, require_distinct_names, variant_columns, variants_as_json,
};

/// RFC 4180. A null is nothing, and an empty string is `""`.
pub fn csv(frame: &DataFrame, to_terminal: bool, out: &mut dyn Write) -> Result<()> {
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

pub fn json(frame: &DataFrame, out: &mut dyn Write) -> Result<()> {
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
