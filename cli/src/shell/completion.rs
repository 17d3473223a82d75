//! What Tab offers: commands, files, tables, columns, functions and keywords.

use std::{fs, path::Path};

use reedline::{Completer, CompletionResult, Span, Suggestion};
use sparkbridge::quote;

use super::{commands::COMMANDS, editor::KEYWORDS};
use crate::{
    client::ask,
    engine::{Engine, Request},
    render::harmless,
    script::{self, Kind, Token},
};

pub struct Names {
    engine: Engine,
    /// The names for the text around the word that is being typed, which stay while the menu is open.
    known: Option<(String, std::time::Instant, [Vec<String>; 3])>,
}

impl Names {
    pub fn new(engine: Engine) -> Names {
        Names { engine, known: None }
    }

    fn for_statement(&mut self, around: String) -> &[Vec<String>] {
        if self
            .known
            .as_ref()
            .is_none_or(|(known, asked, _)| *known != around || asked.elapsed().as_secs() > 5)
        {
            let words = script::tokens(&around)
                .filter(|token| token.is_code())
                .map(|token| token.text.trim_matches('`').to_owned());
            let answer = ask(&self.engine, Request::Names { words: words.collect() }).unwrap_or_default();
            self.known =
                Some((around, std::time::Instant::now(), serde_json::from_str(&answer).unwrap_or_default()));
        }
        self.known.as_ref().map_or(&[], |(.., names)| names)
    }
}

impl Completer for Names {
    fn complete(&mut self, input: &str, cursor: usize) -> CompletionResult {
        if let Some(start) = path_start(&input[..cursor]) {
            return CompletionResult::fresh(paths(&input[start..cursor], Span::new(start, cursor)));
        }
        let is_word = |next: char| next.is_alphanumeric() || next == '_';
        let before = input[..cursor].trim_end_matches(is_word);
        let (start, candidates): (_, Vec<String>) = if before == "." {
            (0, COMMANDS.iter().map(|(name, ..)| (*name).to_owned()).collect())
        } else {
            let previous = script::tokens(before).filter(|token| token.is_code()).last();
            let wants_table = previous.is_some_and(|token| {
                ["from", "join", "table", "into", "describe", "summary", "summarize"]
                    .iter()
                    .any(|word| token.is(word))
            });
            let names = self.for_statement(format!("{before} {}", &input[cursor..]));
            let kinds: &[usize] = if wants_table { &[0] } else { &[1, 0, 2] };
            let names = kinds.iter().flat_map(|kind| names.get(*kind)).flatten().cloned();
            (
                before.len(),
                names.chain(KEYWORDS.split(' ').filter(|_| !wants_table).map(str::to_owned)).collect(),
            )
        };
        let (typed, mut seen) = (input[start..cursor].to_lowercase(), std::collections::HashSet::new());
        let matching = candidates
            .into_iter()
            .filter(|name| name.to_lowercase().starts_with(&typed) && seen.insert(name.clone()));
        let suggestions = matching.filter(|name| harmless(name) == *name).map(|name| Suggestion {
            value: if before == "." || name.chars().all(is_word) { name } else { quote(&name) },
            span: Span::new(start, cursor),
            ..Suggestion::default()
        });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
    }
}

/// Where the path that ends `typed` starts: after an open quote, or as a command's argument.
fn path_start(typed: &str) -> Option<usize> {
    let line = typed.rsplit('\n').next()?;
    match (script::tokens(typed).last()?, &line.split(' ').collect::<Vec<_>>()[..]) {
        (Token { kind: Kind::Unclosed, text, start }, _) if text.starts_with(['\'', '"']) => Some(start + 1),
        (_, [".read" | ".load" | ".export", path] | [".table", _, path]) => Some(typed.len() - path.len()),
        _ => None,
    }
}

fn paths(typed: &str, span: Span) -> Vec<Suggestion> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries
        .filter_map(|entry| {
            Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
        })
        .filter(|name| {
            name.starts_with(start)
                && (!name.starts_with('.') || !start.is_empty())
                && harmless(name) == *name
        })
        .collect();
    paths.sort();
    paths
        .iter()
        .map(|name| Suggestion { value: format!("{folder}{name}"), span, ..Suggestion::default() })
        .collect()
}
