//! Finds a CSV sample's separator, title and header.

use std::{cmp::Reverse, collections::HashMap};

use csv::{ReaderBuilder, StringRecord};

use super::{Sample, spelling};
use crate::{
    error::{Error, Result},
    sql::options::Options,
};

const SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];
const MAX_TITLE_ROWS: usize = 10;
/// Stands for a separator of several characters, which the csv crate does not take.
const STAND_IN: &str = "\u{1f}";
/// Enough to tell separators apart.
const COMPARED_ROWS: usize = 200;

pub(super) struct Shape {
    pub separator: String,
    /// The rows that come before the header, empty lines not counted.
    pub title: Vec<StringRecord>,
    pub header: Option<StringRecord>,
    pub rows: Vec<StringRecord>,
    pub width: usize,
    /// Whether a space follows each separator of the header, as people type them.
    pub is_spaced: bool,
}

pub(super) fn line_of(row: &StringRecord) -> u64 {
    row.position().map_or(1, csv::Position::line)
}

fn is_blank(row: &StringRecord) -> bool {
    filled(row) == 0
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

impl Shape {
    pub fn of(sample: &Sample, options: &Options) -> Result<Shape> {
        let separator = match options.get("sep").or(options.get("delimiter")) {
            Some(given) => given.replace("\\t", "\t"),
            None => separator(sample, options)?.to_owned(),
        };
        Shape::with(sample, options, &separator, usize::MAX)
    }

    fn with(sample: &Sample, options: &Options, separator: &str, most_rows: usize) -> Result<Shape> {
        let character = |name| options.get(name).and_then(|text| text.bytes().next());
        let first_line = sample.text.lines().find(|line| line.contains(separator));
        let is_spaced = options.is_true("header")
            && first_line.is_some_and(|line| line.split(separator).skip(1).all(|cell| cell.starts_with(' ')));
        let (text, delimiter) = match separator.as_bytes() {
            // The csv crate takes a quote after a space for text. Spark will skip the space.
            [single] if is_spaced => {
                (sample.text.replace(&format!("{separator} \""), &format!("{separator}\"")).into(), *single)
            }
            [single] => (sample.text.as_str().into(), *single),
            _ => (std::borrow::Cow::Owned(sample.text.replace(separator, STAND_IN)), STAND_IN.as_bytes()[0]),
        };
        let mut reader = ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(delimiter).comment(character("comment"));
        reader.quoting(options.get("quote") != Some("")).quote(character("quote").unwrap_or(b'"'));
        reader.escape(character("escape").filter(|escape| *escape != b'"'));
        let mut rows: Vec<_> = reader
            .from_reader(text.as_bytes())
            .records()
            .take(most_rows)
            .collect::<Result<_, _>>()
            .map_err(Error::internal)?;
        // The sample may end inside a quoted cell.
        if !sample.is_whole && rows.len() > 1 {
            rows.pop();
        }
        let title_rows = match options.get("skipRows") {
            Some(count) => count.parse().map_err(|_| {
                Error::InvalidArgument(format!("the option skipRows is {count}, which is no count"))
            })?,
            None if options.is_true("header") => title_length(&rows),
            None => 0,
        };
        let title = rows.drain(..rows.len().min(title_rows)).collect();
        let header = (options.is_true("header") && !rows.is_empty()).then(|| rows.remove(0));
        let width = header.as_ref().or(rows.first()).map_or(0, StringRecord::len);
        // A title may have a comma and a space in it too.
        let is_spaced = width > 1
            && header.as_ref().is_some_and(|header| {
                (is_spaced && title_rows == 0) || header.iter().skip(1).all(|name| name.starts_with(' '))
            });
        Ok(Shape { separator: separator.to_owned(), title, header, rows, width, is_spaced })
    }

    pub fn misfits(&self) -> impl Iterator<Item = &StringRecord> {
        self.rows.iter().filter(|row| row.len() != self.width && !is_blank(row))
    }

    /// The cells of a column that are not empty, each with its line.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = (u64, &str)> {
        let rows = self.rows.iter().filter(|row| row.len() == self.width);
        rows.map(move |row| (line_of(row), row[column].trim_matches(' ')))
            .filter(|(_, cell)| !cell.is_empty())
    }

    /// Refuses to take a row of data for the header, or the header for a title.
    pub fn check_header(&self, sample: &Sample, options: &Options, was_asked_for: bool) -> Result<()> {
        let Some(header) = &self.header else { return Ok(()) };
        if let Some(title) = self
            .title
            .last()
            .filter(|title| self.width > 2 && filled(title) + 1 >= self.width && !options.has("skipRows"))
        {
            let problem = format!(
                "this has {} cells and the next row {}; add the missing name, or if it is a title set the option skipRows",
                title.len(),
                self.width
            );
            return Err(sample.refuse(line_of(title), problem));
        }
        let has_values =
            |column: &usize| self.cells(*column).take(20).any(|(_, cell)| spelling::is_value(cell));
        let names: Vec<_> = (0..self.width).filter(has_values).map(|column| header[column].trim()).collect();
        if !self.title.iter().all(is_blank) && !options.has("skipRows") {
            let is_set_off = self.title.last().is_some_and(is_blank)
                || sample.text.lines().take(self.title.len() + 1).any(str::is_empty);
            if !is_set_off && (names.is_empty() || header.iter().any(|name| spelling::is_value(name.trim())))
            {
                return Err(sample.refuse(1, "this could be a title or the header; set the option skipRows to the title's rows, or to 0, or check sep"));
            }
        }
        let is_data = names.iter().any(|name| spelling::is_value(name))
            && names.iter().all(|name| spelling::is_value(name) || spelling::MISSING.contains(name));
        if is_data && !was_asked_for && !options.has("skipRows") {
            return Err(sample.refuse(
                line_of(header),
                "this row could be a header or data; set the option header to true or false",
            ));
        }
        Ok(())
    }
}

/// A title is narrower than the table, or is padded with empty cells as spreadsheets pad it.
fn title_length(rows: &[StringRecord]) -> usize {
    let mut widths = HashMap::<usize, usize>::new();
    rows.iter().filter(|row| !is_blank(row)).for_each(|row| *widths.entry(row.len()).or_default() += 1);
    let width =
        widths.into_iter().max_by_key(|(width, count)| (*count, *width)).map_or(0, |(width, _)| width);
    let is_title = |row: &StringRecord| {
        is_blank(row) || row.len() < width || (2 * filled(row) <= width && !row[0].trim().is_empty())
    };
    let length = rows.iter().take(MAX_TITLE_ROWS).take_while(|row| is_title(row)).count();
    let is_full = |row: &StringRecord| row.len() == width && 2 * filled(row) > width;
    if rows.get(length).is_some_and(is_full) {
        length
    } else {
        rows.iter().take_while(|row| is_blank(row)).count()
    }
}

/// The one that makes a table with the fewest odd rows and the shortest title. univocity's detector settles a tie.
fn separator(sample: &Sample, options: &Options) -> Result<&'static str> {
    let mut tables = Vec::new();
    for separator in SEPARATORS {
        let shape = Shape::with(sample, options, separator, COMPARED_ROWS)?;
        if shape.width > 1 {
            tables.push(((shape.misfits().count(), shape.title.len(), Reverse(shape.width)), separator));
        }
    }
    tables.sort_by_key(|(score, separator)| (*score, *separator != sample.likely_separator));
    match tables[..] {
        [(best, one), (next, other), ..] if best == next && one != sample.likely_separator => Err(sample
            .refuse(1, format!("both {one:?} and {other:?} could be the separator; set the option sep"))),
        [(_, best), ..] => Ok(best),
        // One column, whose cells may hold commas.
        [] => Ok(SEPARATORS.into_iter().find(|separator| !sample.text.contains(separator)).unwrap_or(",")),
    }
}

/// The line of a quote that opens a cell and is not properly closed, which would swallow the rows after it.
pub(super) fn runaway_quote(sample: &Sample, separator: &str) -> Option<u64> {
    let (text, mut position) = (sample.text.as_str(), 0);
    let is_boundary = |next: char| next == '\n' || next == '\r' || separator.contains(next);
    while let Some(start) = text[position..].find('"').map(|found| position + found) {
        position = start + 1;
        if start > 0 && !text[..start].ends_with(is_boundary) {
            continue;
        }
        let is_closed = loop {
            let Some(found) = text[position..].find('"') else { break false };
            position += found + 1;
            if !text[position..].starts_with('"') {
                break true;
            }
            position += 1;
        };
        let ends_cell = text[position..].chars().next().is_none_or(is_boundary);
        let runs_away =
            if is_closed { !ends_cell && text[start..position].contains('\n') } else { sample.is_whole };
        if runs_away {
            return Some(text[..start].matches('\n').count() as u64 + 1);
        }
    }
    None
}
