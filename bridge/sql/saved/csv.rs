//! CSV: Spark cuts the cells, and expressions that the sample chose turn them into values.

use std::{path::Path, sync::Arc};

use arrow::datatypes::{DataType, Field, Schema};

use super::{
    Sample,
    columns::column_names,
    shape::{Shape, line_of, runaway_quote},
    spelling::{MISSING, Spelling},
};
use crate::{
    error::Result,
    sql::{Column, DataFrame, DataFrameReader, col, functions as f, lit, options::path_text, quote},
};

/// RFC 4180 with a header. Spark turns an unquoted empty cell into `nullValue` before comparing, so one
/// that no file holds leaves only those cells null, and `""` an empty string.
const DEFAULTS: [(&str, &str); 5] = [
    ("header", "true"),
    ("enforceSchema", "false"),
    ("escape", "\""),
    ("mode", "FAILFAST"),
    ("nullValue", "\u{FDD0}"),
];
/// Holds a row that has too few or too many cells.
const ODD_ROW: &str = "sparkbridge_odd_row";

impl DataFrameReader {
    /// Reads CSV, finding its separator, header and columns' types from a sample. Options and a schema override them.
    ///
    /// What is ambiguous, or does not fit what the sample showed, is an error that names the place and the option.
    pub fn csv(mut self, path: impl AsRef<Path>) -> Result<DataFrame> {
        let header_was_asked_for = self.options.has("header") || self.schema.is_some();
        self.options.set_defaults(&DEFAULTS);
        let samples = if self.streaming {
            Vec::new()
        } else {
            Sample::take(&self.spark, path_text(path.as_ref())?, &self.options)?
        };
        let Some(sample) = samples.first() else {
            self.options.set_defaults(&[("multiLine", "true")]);
            return self.format("csv").load(path);
        };
        let mut shape = Shape::of(sample, &self.options)?;
        shape.check_header(sample, &self.options, header_was_asked_for)?;
        if shape.width == 0 {
            return Err(sample.refuse(1, "there are no rows after the title"));
        }
        self.set_dialect(&samples, &shape);
        if !shape.title.is_empty() && (self.schema.is_some() || samples.len() > 1) {
            return Err(sample.refuse(1, "a title is skipped only in a single file without a schema; use `to` and `union` on the frames"));
        }
        let format = self.format_for(&samples, &shape)?;
        if self.schema.is_some() {
            return self.format(&format).load(path);
        }
        for (index, sample) in samples.iter().enumerate() {
            let other = (index > 0).then(|| Shape::of(sample, &self.options)).transpose()?;
            self.check_rows(sample, other.as_ref().unwrap_or(&shape), &shape)?;
            shape.rows.extend(other.into_iter().flat_map(|other| other.rows));
        }
        self.read_cells(&format, path.as_ref(), &samples, &shape)
    }

    fn is_strict(&self) -> bool {
        self.options.get("mode").is_some_and(|mode| mode.eq_ignore_ascii_case("FAILFAST"))
    }

    fn check_rows(&self, sample: &Sample, shape: &Shape, first: &Shape) -> Result<()> {
        if shape.header != first.header || !(shape.title.is_empty() || std::ptr::eq(shape, first)) {
            return Err(sample.refuse(
                1,
                "its header differs from the other files'; read it by itself, and use union_by_name",
            ));
        }
        let is_rfc_4180 = !self.options.has("quote") && self.options.get("escape") == Some("\"");
        let open_quote = runaway_quote(sample, &shape.separator).filter(|_| is_rfc_4180);
        match (open_quote, shape.misfits().next()) {
            (Some(line), _) if self.is_strict() => Err(sample.refuse(line, "a quote is never closed; the option quote set to nothing makes quotes text")),
            (_, Some(row)) if self.is_strict() => Err(sample.refuse(
                line_of(row),
                format!("this row has {} cells and not {}; check the option sep, or skip such rows with mode=DROPMALFORMED", row.len(), shape.width),
            )),
            _ => Ok(()),
        }
    }

    fn read_cells(
        mut self,
        format: &str,
        path: &Path,
        samples: &[Sample],
        shape: &Shape,
    ) -> Result<DataFrame> {
        let (names, spellings) = (column_names(shape), self.spellings(&samples[0], shape)?);
        let (options, is_strict) = (self.options.clone(), self.is_strict());
        // Spark compares each file's header with these, where it can.
        let as_written =
            shape.header.as_ref().is_some_and(|header| samples.len() > 1 && header.iter().eq(&names));
        let stored: Vec<_> = (0..shape.width)
            .map(|index| if as_written { names[index].clone() } else { format!("sparkbridge_{index}") })
            .collect();
        let fields = stored
            .iter()
            .map(String::as_str)
            .chain([ODD_ROW])
            .map(|name| Field::new(name, DataType::Utf8, true));
        self.schema = Some(Ok(Arc::new(Schema::new(fields.collect::<Vec<_>>()))));
        self.options.set("enforceSchema", !as_written);
        self.options.set("header", shape.header.is_some() && shape.title.is_empty());
        let mut frame = self
            .option("mode", "PERMISSIVE")
            .option("columnNameOfCorruptRecord", ODD_ROW)
            .format(format)
            .load(path)?;
        let partition_columns = frame.columns()?.split_off(shape.width + 1);

        let cells: Vec<_> = stored.iter().map(|name| col(quote(name))).collect();
        let fail = |problem: Vec<Column>| {
            f::raise_error(f::concat([col("_metadata.file_path"), lit(": ")].into_iter().chain(problem)))
        };
        if !shape.title.is_empty() {
            // Reading by lines skips those of spaces too.
            let is_read = |row: &&csv::StringRecord| {
                options.is_true("multiLine") || row.len() > 1 || !row[0].trim().is_empty()
            };
            let skipped = shape.title.iter().chain(&shape.header).filter(is_read).count() as i64;
            let position = f::monotonically_increasing_id().bitwise_and((1_i64 << 33) - 1);
            frame = frame.filter(position.ge(skipped) | col("_metadata.file_block_start").gt(0))?;
        }
        // This reads every cell, without which Spark would not count them.
        let is_blank = f::trim(f::concat_ws("", &cells)).eq("");
        let keeps_blanks = options
            .get("emptyRows")
            .map_or(samples[0].file.contains("/part-") || shape.width == 1, |choice| choice == "keep");
        let mut is_whole_row = col(ODD_ROW).is_null();
        if !options.is_true("multiLine") && !shape.cells(shape.width - 1).any(|(_, cell)| cell.ends_with('"'))
        {
            // The second half of a quoted cell, which may by chance have as many separators as a row.
            let last = &cells[shape.width - 1];
            let is_tail = last.ends_with("\"")
                & (f::call_function("regexp_count", [last.clone(), lit("\"")]) % 2).eq(1);
            is_whole_row = is_whole_row & !is_tail.eq_null_safe(true);
        }
        let hint = if options.is_true("multiLine") {
            "skip such rows with mode=DROPMALFORMED"
        } else {
            "if cells hold line breaks, set multiLine=true"
        };
        let odd = match options.get("mode") {
            _ if is_strict => fail(vec![
                lit(format!("a row does not have {} cells; {hint}: ", shape.width)),
                f::substring(f::coalesce([col(ODD_ROW), f::concat_ws(&shape.separator, &cells)]), 1, 200),
            ])
            .cast("boolean"),
            mode => lit(mode.is_some_and(|mode| mode.eq_ignore_ascii_case("PERMISSIVE"))),
        };
        let frame = frame.filter(
            f::when(is_blank, lit(keeps_blanks) & col(ODD_ROW).is_null())
                .when(is_whole_row, true)
                .otherwise(odd),
        )?;

        let is_unseen = samples.len() > 1 || !samples[0].is_whole;
        let checks_bytes = is_unseen
            && !options.has("encoding")
            && !samples.iter().any(|sample| sample.text.contains('\u{FFFD}'));
        let value = |((cell, spelling), name): ((&Column, Option<Spelling>), &String)| {
            let misfit = |problem: String| {
                fail(vec![
                    lit(format!("column {name} has \"")),
                    f::substring(cell, 1, 200),
                    lit(format!("\", {problem}")),
                ])
            };
            let text = f::trim(cell);
            match spelling {
                Some(spelling) if is_strict => {
                    let problem = format!("which is no {} like those before it; give a schema, or set inferSchema=false or nullValue", spelling.kind);
                    f::coalesce([spelling.read(&text), f::when(!text.is_in(MISSING), misfit(problem))])
                }
                Some(spelling) => spelling.read(&text),
                None if checks_bytes && is_strict => {
                    f::when(cell.contains("\u{FFFD}"), misfit("which is not UTF-8; set the option encoding".to_owned())).otherwise(cell)
                }
                None => cell.clone(),
            }
            .alias(name)
        };
        frame.select(
            cells
                .iter()
                .zip(spellings)
                .zip(&names)
                .map(value)
                .chain(partition_columns.iter().map(|name| col(quote(name)))),
        )
    }
}
