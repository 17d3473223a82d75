//! Files that a statement names by a relative path. A warm session has another working directory.

use std::path::{self, Path};

use sparkbridge::quote;

use super::lexer::{Kind, Token, tokens};

const SPARKS_FORMATS: [&str; 8] = ["parquet", "orc", "csv", "json", "text", "avro", "xml", "binaryfile"];
/// These have `FROM` among their arguments.
const FUNCTIONS_WITH_FROM: [&str; 5] = ["extract", "overlay", "substr", "substring", "trim"];
/// After these, a comma no longer separates tables.
const OTHER_CLAUSES: [&str; 16] = [
    "select",
    "where",
    "group",
    "having",
    "order",
    "sort",
    "cluster",
    "distribute",
    "limit",
    "window",
    "qualify",
    "values",
    "set",
    "when",
    "using",
    "|",
];

/// Where a token is, within its brackets.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Tables,
    Arguments,
    Elsewhere,
}

/// Makes the path in ``FROM parquet.`path` `` absolute, and turns `FROM 'path'` into a view named by the absolute
/// path. Returns the statement, and the paths that need such a view.
pub fn with_files(statement: &str) -> (String, Vec<String>) {
    let (mut text, mut views, mut before) = (String::new(), Vec::new(), Vec::<Token>::new());
    let (mut place, mut outer) = (Place::Elsewhere, Vec::new());
    for token in tokens(statement) {
        let back = |steps: usize, words: &[&str]| {
            before.len().checked_sub(steps).is_some_and(|index| before[index].is_any(words))
        };
        // A raw string has a letter before its quote.
        let opening = if token.text.starts_with(['r', 'R']) { 2 } else { 1 };
        let inner = token.text.get(opening..token.text.len() - 1);
        let absolute = |inner: &str| match inner.contains(":/") {
            true => Some(inner.to_owned()),
            false => path::absolute(inner).ok()?.into_os_string().into_string().ok(),
        };
        let is_table = |steps: usize| {
            place == Place::Tables && back(steps, &["from", "join", ","]) && !back(steps + 1, &["distinct"])
        };
        let file = match token.kind {
            Kind::Text if is_table(1) => inner.and_then(absolute).inspect(|path| views.push(path.clone())),
            Kind::Name if back(1, &["."]) && back(2, &SPARKS_FORMATS) && is_table(3) => inner
                .filter(|inner| inner.contains(['/', '.', '*']) || Path::new(inner).exists())
                .and_then(absolute),
            _ => None,
        };
        text += &file.map_or_else(|| token.text.to_owned(), |path| quote(&path));
        place = match token.text {
            "(" => {
                outer.push(place);
                if back(1, &FUNCTIONS_WITH_FROM) { Place::Arguments } else { Place::Elsewhere }
            }
            ")" => outer.pop().unwrap_or(place),
            _ if place == Place::Arguments => place,
            _ if token.is("join") || (token.is("from") && !back(1, &["distinct"])) => Place::Tables,
            _ if token.is_any(&OTHER_CLAUSES) => Place::Elsewhere,
            _ => place,
        };
        before.extend(token.is_code().then_some(token));
    }
    (text, views)
}

#[test]
fn only_tables_are_taken_for_files() {
    let statement = "select trim('.csv' from 'a.csv'), x is distinct from 'b.csv', 'c' from '/d.csv?sep=;' d, '/e' \
        join '/f.txt' on x in ('g', 'h') and y is not distinct from 'i', (from values 'j', 'k') order by 1, 'l'";
    assert_eq!(with_files(statement).1, ["/d.csv?sep=;", "/e", "/f.txt"]);
}

#[test]
fn a_raw_string_names_the_file_between_its_quotes() {
    assert_eq!(with_files(r"select * from r'/a\b.csv'").1, [r"/a\b.csv"]);
}
