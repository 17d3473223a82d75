//! What Tab offers: commands, files, tables, columns, functions and keywords.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    time::{Duration, Instant},
};

use reedline::{Completer, CompletionResult, Span, Suggestion};
use sparkbridge::quote;

use super::{commands::COMMANDS, editor::KEYWORDS};
use crate::{
    client::ask,
    engine::{Engine, Names, Request},
    render::harmless,
    script::{self, Kind, Token, is_word},
};

const NAMES_LIFE: Duration = Duration::from_secs(5);
const BEFORE_A_TABLE: [&str; 7] = ["from", "join", "table", "into", "describe", "summary", "summarize"];

pub struct Completion {
    engine: Engine,
    known: Option<Known>,
}

/// The names for the text `around` the word that is being typed, which stay while the menu is open.
struct Known {
    around: String,
    asked: Instant,
    names: Names,
}

impl Completion {
    pub fn new(engine: Engine) -> Completion {
        Completion { engine, known: None }
    }

    fn names(&mut self, around: String) -> &Names {
        self.known.take_if(|known| known.around != around || known.asked.elapsed() > NAMES_LIFE);
        let known = self.known.get_or_insert_with(|| {
            let words = script::code(&around).map(|token| token.text.trim_matches('`').to_owned()).collect();
            let answer = ask(&self.engine, Request::Names { words }).unwrap_or_default();
            Known { around, asked: Instant::now(), names: serde_json::from_str(&answer).unwrap_or_default() }
        });
        &known.names
    }
}

impl Completer for Completion {
    fn complete(&mut self, input: &str, cursor: usize) -> CompletionResult {
        if let Some(start) = path_start(&input[..cursor]) {
            return CompletionResult::fresh(paths(&input[start..cursor], Span::new(start, cursor)));
        }
        let before = input[..cursor].trim_end_matches(is_word);
        let (start, candidates): (_, Vec<String>) = if before == "." {
            (0, COMMANDS.iter().map(|(name, ..)| (*name).to_owned()).collect())
        } else {
            let Names { tables, columns, functions } = self.names(format!("{before} {}", &input[cursor..]));
            let candidates = if script::code(before).last().is_some_and(|token| token.is_any(&BEFORE_A_TABLE))
            {
                tables.iter().cloned().collect()
            } else {
                let names = columns.iter().chain(tables).chain(functions).cloned();
                names.chain(KEYWORDS.split(' ').map(str::to_owned)).collect()
            };
            (before.len(), candidates)
        };
        let (typed, mut seen) = (input[start..cursor].to_lowercase(), HashSet::new());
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
