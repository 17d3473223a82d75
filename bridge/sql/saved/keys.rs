//! What Spark's inference of a JSON schema drops: the order of the keys, and digits that a double cannot hold.

use std::{collections::HashMap, sync::LazyLock};

use arrow::datatypes::{DataType, Field};
use regex::Regex;

use super::{Sample, spelling::fits_double};
use crate::{
    error::{Error, Result},
    sql::{DataFrame, col, quote},
};

/// A string with any colon after it, a number, or a brace.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"(?:[ \t\r\n]*:)?|-?[0-9][-+.0-9eE]*|[{}]"#)
        .unwrap_or_else(|fault| unreachable!("{fault}"))
});

#[derive(Default)]
pub(super) struct Keys<'a> {
    /// The rank of each key of the outermost objects, as it is written.
    ranks: HashMap<&'a str, usize>,
    /// For a key, the first number under it that is too long for a double, and where that starts.
    long_numbers: HashMap<&'a str, (&'a Sample, regex::Match<'a>)>,
}

impl<'a> Keys<'a> {
    pub fn of(samples: &'a [Sample]) -> Keys<'a> {
        let mut keys = Keys::default();
        for sample in samples {
            // The latest key of each open object.
            let mut path = Vec::new();
            for token in TOKEN.find_iter(&sample.text) {
                match (token.as_str(), path.last_mut()) {
                    ("{", _) => path.push(""),
                    ("}", _) => drop(path.pop()),
                    (text, Some(key)) if text.ends_with(':') => {
                        *key = text.trim_end_matches(|last| last != '"');
                        if let [outermost] = path[..] {
                            let rank = keys.ranks.len();
                            keys.ranks.entry(outermost).or_insert(rank);
                        }
                    }
                    (text, Some(key)) if text.len() > 15 && !text.starts_with('"') && !fits_double(text) => {
                        keys.long_numbers.entry(key).or_insert((sample, token));
                    }
                    _ => {}
                }
            }
        }
        keys
    }

    /// The refusal of a sampled number that the frame would round.
    pub fn rounded_in(&self, frame: &DataFrame) -> Result<Option<Error>> {
        let schema = frame.schema()?;
        let doubles: Vec<_> = schema
            .flattened_fields()
            .into_iter()
            .filter(|field| holds_doubles(field))
            .map(Field::name)
            .collect();
        let rounded = self.long_numbers.iter().filter(|(key, _)| doubles.contains(&&name(key)));
        Ok(rounded.min_by_key(|(_, (_, number))| number.start()).map(|(key, (sample, number))| {
            sample.refuse(
                sample.text[..number.start()].matches('\n').count() as u64 + 1,
                format!(
                    "{} under {key} would lose digits; set the option primitivesAsString=true to keep them, or prefersDecimal=false to round",
                    number.as_str()
                ),
            )
        }))
    }

    /// Spark sorts the columns by name. Those that the sample lacks come last.
    pub fn in_order(&self, frame: DataFrame) -> Result<DataFrame> {
        let ranks: HashMap<_, _> = self.ranks.iter().map(|(key, rank)| (name(key), *rank)).collect();
        let rank = |column: &String| ranks.get(column).copied().unwrap_or(usize::MAX);
        let mut columns = frame.columns()?;
        if columns.is_sorted_by_key(rank) {
            return Ok(frame);
        }
        columns.sort_by_key(rank);
        frame.select(columns.iter().map(|column| col(quote(column))))
    }
}

fn name(key: &str) -> String {
    serde_json::from_str(key).unwrap_or_default()
}

fn holds_doubles(field: &Field) -> bool {
    match field.data_type() {
        DataType::List(element) => holds_doubles(element),
        other => *other == DataType::Float64,
    }
}
