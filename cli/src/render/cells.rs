//! Values as text and as JSON, with nothing lost. Arrow's own JSON writer turns NaN into null.

use std::fmt::Write;

use anyhow::{Context, Result};
use sparkbridge::arrow::{
    array::{Array, AsArray, Date32Array, Decimal128Array, RecordBatch, StringArray},
    buffer::{NullBuffer, OffsetBuffer},
    datatypes::{DataType, Field},
    util::display::{ArrayFormatter, FormatOptions},
};

use super::{
    digits::{push_decimal, push_ordinary_date},
    terminal::is_harmful,
};

/// Years before 1900 have offsets with seconds, which RFC 3339 would round.
const READABLE: FormatOptions = FormatOptions::new()
    .with_display_error(false)
    .with_timestamp_format(Some("%Y-%m-%d %H:%M:%S%.f"))
    .with_timestamp_tz_format(Some("%Y-%m-%d %H:%M:%S%.f"));
const EXACT: FormatOptions = FormatOptions::new().with_display_error(false);

pub struct Cells<'a> {
    name: &'a str,
    nulls: Option<NullBuffer>,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Text(&'a StringArray),
    /// Arrow's formatter allocates for each decimal, and is slow for dates.
    Decimal(&'a Decimal128Array),
    Date(&'a Date32Array, ArrayFormatter<'a>),
    /// Booleans and integers, which JSON takes as they are.
    Bare(ArrayFormatter<'a>),
    Float(ArrayFormatter<'a>),
    Quoted(ArrayFormatter<'a>),
    List(&'a OffsetBuffer<i32>, Box<Cells<'a>>),
    Map(&'a OffsetBuffer<i32>, Box<[Cells<'a>; 2]>),
    Struct(Vec<Cells<'a>>),
}

impl<'a> Cells<'a> {
    pub fn of_batch(batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>> {
        Cells::with_options(batch, &EXACT)
    }

    /// Timestamps as a clock in their column's zone shows them.
    pub fn for_people(batch: &'a RecordBatch) -> Result<Vec<Cells<'a>>> {
        Cells::with_options(batch, &READABLE)
    }

    fn with_options(batch: &'a RecordBatch, options: &FormatOptions<'a>) -> Result<Vec<Cells<'a>>> {
        batch
            .schema_ref()
            .fields()
            .iter()
            .zip(batch.columns())
            .map(|(field, array)| Cells::new(field, array, options))
            .collect()
    }

    fn new(field: &'a Field, array: &'a dyn Array, options: &FormatOptions<'a>) -> Result<Cells<'a>> {
        let kind = match array.data_type() {
            DataType::Utf8 => Kind::Text(array.as_string()),
            DataType::List(element) => Kind::List(
                array.as_list().offsets(),
                Box::new(Cells::new(element, array.as_list::<i32>().values(), &EXACT)?),
            ),
            DataType::Map(..) => {
                let map = array.as_map();
                Kind::Map(
                    map.offsets(),
                    Box::new([
                        Cells::new(field, map.keys(), &EXACT)?,
                        Cells::new(field, map.values(), &EXACT)?,
                    ]),
                )
            }
            DataType::Struct(fields) => {
                let children = fields.iter().zip(array.as_struct().columns());
                Kind::Struct(
                    children.map(|(field, child)| Cells::new(field, child, &EXACT)).collect::<Result<_>>()?,
                )
            }
            DataType::Decimal128(_, 0..) => Kind::Decimal(array.as_primitive()),
            DataType::Date32 => Kind::Date(array.as_primitive(), ArrayFormatter::try_new(array, options)?),
            flat if flat.is_floating() => Kind::Float(ArrayFormatter::try_new(array, options)?),
            flat if flat.is_numeric() || *flat == DataType::Boolean => {
                Kind::Bare(ArrayFormatter::try_new(array, options)?)
            }
            _ => Kind::Quoted(ArrayFormatter::try_new(array, options)?),
        };
        Ok(Cells { name: field.name(), nulls: array.logical_nulls(), kind })
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Appends a value that is not null. Nested values are JSON, and bytes are hexadecimal.
    pub fn text(&self, row: usize, out: &mut String) -> Result<()> {
        match &self.kind {
            Kind::Text(strings) => out.push_str(strings.value(row)),
            Kind::Decimal(values) => push_decimal(values.value(row), values.scale() as usize, out),
            Kind::Date(days, _) if push_ordinary_date(days.value(row), out) => {}
            Kind::Bare(values) | Kind::Float(values) | Kind::Quoted(values) | Kind::Date(_, values) => {
                values.value(row).write(out).with_context(|| {
                    format!("column {} has a value with no text; cast it to string", self.name)
                })?;
                // As Spark spells it, and reads it back.
                if matches!(self.kind, Kind::Float(_)) && out.ends_with("inf") {
                    out.replace_range(out.len() - 3.., "Infinity");
                }
            }
            _ => self.json(row, out)?,
        }
        Ok(())
    }

    /// Appends a string that is JSON already.
    pub fn json_text(&self, row: usize, out: &mut String) -> Result<()> {
        let mut text = String::new();
        self.text(row, &mut text)?;
        escape(&text, is_harmful, out);
        Ok(())
    }

    pub fn json(&self, row: usize, out: &mut String) -> Result<()> {
        let range = |offsets: &OffsetBuffer<i32>| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.kind {
            _ if self.is_null(row) => out.push_str("null"),
            Kind::Text(strings) => json_string(strings.value(row), out),
            Kind::Bare(_) | Kind::Decimal(_) => self.text(row, out)?,
            Kind::Quoted(_) | Kind::Date(..) => {
                out.push('"');
                self.text(row, out)?;
                out.push('"');
            }
            Kind::Float(_) => {
                let start = out.len();
                self.text(row, out)?;
                if !out.ends_with(|last: char| last.is_ascii_digit()) {
                    out.insert(start, '"');
                    out.push('"');
                }
            }
            Kind::List(offsets, elements) => {
                bracketed("[]", range(offsets), out, |index, out| elements.json(index, out))?
            }
            Kind::Map(offsets, entries) => bracketed("{}", range(offsets), out, |index, out| {
                let mut key = String::new();
                entries[0].text(index, &mut key)?;
                member(&key, &entries[1], index, out)
            })?,
            Kind::Struct(fields) => {
                bracketed("{}", fields.iter(), out, |field, out| member(field.name, field, row, out))?
            }
        }
        Ok(())
    }
}

fn member(key: &str, values: &Cells, row: usize, out: &mut String) -> Result<()> {
    json_string(key, out);
    out.push(':');
    values.json(row, out)
}

fn bracketed<T>(
    brackets: &str,
    items: impl Iterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String) -> Result<()>,
) -> Result<()> {
    out.push_str(&brackets[..1]);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(','));
        write(item, out)?;
    }
    out.push_str(&brackets[1..]);
    Ok(())
}

/// Escapes more than JSON must, so that the text is safe on a terminal too.
pub fn json_string(text: &str, out: &mut String) {
    out.push('"');
    // With no early exit, the compiler checks many bytes at once.
    if text
        .bytes()
        .fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\'))
    {
        out.push_str(text);
    } else {
        escape(text, |next| is_harmful(next) || next == '"' || next == '\\', out);
    }
    out.push('"');
}

fn escape(mut text: &str, is_escaped: impl Fn(char) -> bool, out: &mut String) {
    while let Some((position, found)) = text.char_indices().find(|(_, next)| is_escaped(*next)) {
        out.push_str(&text[..position]);
        let _ = match found {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", found.escape_default()),
            _ => write!(out, "\\u{:04x}", found as u32),
        };
        text = &text[position + found.len_utf8()..];
    }
    out.push_str(text);
}
