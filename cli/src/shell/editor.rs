//! Line editing: history, highlighting, completion, and knowing when a statement is whole.

use std::{
    borrow::Cow,
    fs::{DirBuilder, File},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
};

use anyhow::Result;
use nu_ansi_term::{Color, Style};
use reedline::{
    ColumnarMenu, Completer, CompletionResult, Emacs, FileBackedHistory, Highlighter, KeyCode, KeyModifiers,
    MenuBuilder, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, Span,
    StyledText, Suggestion, ValidationResult, Validator, default_emacs_keybindings,
};
use sparkbridge::quote;

use super::commands::COMMANDS;
use crate::{
    client::ask,
    engine::{Engine, Request},
    render::harmless,
    script::{self, Kind},
};

const HISTORY_ENTRIES: usize = 5000;
const MENU: &str = "completions";
const KEYWORDS: &str = "all alter and as asc between by cache case cast create cross cube database delete desc describe distinct drop \
    else end except exists explain false from full group having if ilike in inner insert intersect interval into is join lateral \
    left like limit merge not null offset on or order outer over overwrite partition partitioned pivot replace right rollup select \
    set show table tables temporary then true union unpivot update use using values view when where window with";

pub fn editor(engine: Engine) -> Result<Reedline> {
    let mut keys = default_emacs_keybindings();
    let complete =
        ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    let editor = Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_validator(Box::new(Sql))
        .with_highlighter(Box::new(Sql))
        .with_completer(Box::new(Names { engine, known: None }))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(ColumnarMenu::default().with_name(MENU))))
        .with_quick_completions(true)
        .with_partial_completions(true)
        .use_bracketed_paste(true);
    Ok(match history() {
        Some(history) => editor.with_history(Box::new(history)),
        None => editor,
    })
}

/// Private, since statements hold data and passwords.
fn history() -> Option<FileBackedHistory> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("sparkbridge");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    File::options().create(true).append(true).mode(0o600).open(folder.join("history")).ok()?;
    FileBackedHistory::with_file(HISTORY_ENTRIES, folder.join("history")).ok()
}

pub struct Prompt;

impl reedline::Prompt for Prompt {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "spark".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "> ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "     · ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!(" (search {})> ", search.term).into()
    }
}

struct Sql;

impl Validator for Sql {
    fn validate(&self, input: &str) -> ValidationResult {
        if input.trim_start().starts_with('.') || script::is_complete(input) {
            ValidationResult::Complete
        } else {
            ValidationResult::Incomplete
        }
    }
}

impl Highlighter for Sql {
    fn highlight(&self, input: &str, _cursor: usize) -> StyledText {
        let styled = script::tokens(input).map(|token| {
            let style = match token.kind {
                Kind::Word if KEYWORDS.split(' ').any(|keyword| token.is(keyword)) => Color::Green.bold(),
                Kind::Text | Kind::Unclosed => Color::Yellow.normal(),
                Kind::Number => Color::Cyan.normal(),
                Kind::Comment => Color::DarkGray.normal(),
                _ => Style::new(),
            };
            (style, token.text.to_owned())
        });
        StyledText { buffer: styled.collect() }
    }
}

struct Names {
    engine: Engine,
    /// The names for the text around the word that is being typed, which stay while the menu is open.
    known: Option<(String, std::time::Instant, [Vec<String>; 3])>,
}

impl Names {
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
        let is_word = |next: char| next.is_alphanumeric() || next == '_';
        let before = input[..cursor].trim_end_matches(is_word);
        let (start, candidates): (_, Vec<String>) = if before == "." {
            (0, COMMANDS.iter().map(|(name, ..)| (*name).to_owned()).collect())
        } else {
            let previous = script::tokens(before).filter(|token| token.is_code()).last();
            let wants_table = previous.is_some_and(|token| {
                ["from", "join", "table", "into", "describe", "summary"].iter().any(|word| token.is(word))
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
