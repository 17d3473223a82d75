//! Files that a statement names by a relative path. A warm session has another working directory.

use std::path::{self, Path};

use sparkbridge::quote;

use super::lexer::{Kind, Token, tokens};
use crate::engine::file_format;

const SPARKS_FORMATS: [&str; 8] = ["parquet", "orc", "csv", "json", "text", "avro", "xml", "binaryfile"];

/// Makes the path in ``FROM parquet.`path` `` absolute, and turns `FROM 'path'` into a view named by the absolute
/// path. Returns the statement, and the paths that need such a view.
pub fn with_files(statement: &str) -> (String, Vec<String>) {
    let (mut text, mut views, mut before) = (String::new(), Vec::new(), Vec::<Token>::new());
    for token in tokens(statement) {
        let back = |steps: usize, words: &[&str]| {
            before
                .len()
                .checked_sub(steps)
                .is_some_and(|index| words.iter().any(|word| before[index].is(word)))
        };
        let inner = token.text.get(1..token.text.len() - 1);
        let absolute = |inner: &str| match inner.contains(":/") {
            true => Some(inner.to_owned()),
            false => path::absolute(inner).ok()?.into_os_string().into_string().ok(),
        };
        let file = match token.kind {
            Kind::Text if back(1, &["from", "join"]) && !back(2, &["distinct"]) => {
                let is_file = |inner: &&str| file_format(Path::new(inner)).is_some();
                inner.filter(is_file).and_then(absolute).inspect(|path| views.push(path.clone()))
            }
            Kind::Name if back(1, &["."]) && back(2, &SPARKS_FORMATS) && back(3, &["from", "join"]) => inner
                .filter(|inner| inner.contains(['/', '.', '*']) || Path::new(inner).exists())
                .and_then(absolute),
            _ => None,
        };
        text += &file.map_or_else(|| token.text.to_owned(), |path| quote(&path));
        before.extend(token.is_code().then_some(token));
    }
    (text, views)
}
