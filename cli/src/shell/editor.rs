//! Line editing: history, highlighting, completion, and knowing when a statement is whole.

use std::{borrow::Cow, fs::File, os::unix::fs::OpenOptionsExt};

use anyhow::Result;
use nu_ansi_term::{Color, Style};
use reedline::{
    ColumnarMenu, Emacs, FileBackedHistory, Highlighter, KeyCode, KeyModifiers, MenuBuilder, PromptEditMode,
    PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, StyledText, ValidationResult, Validator,
    default_emacs_keybindings,
};

use super::completion::Completion;
use crate::{
    engine::Engine,
    folders,
    script::{self, Kind},
};

const HISTORY_ENTRIES: usize = 5000;
const MENU: &str = "completions";
pub const KEYWORDS: &str = "all alter and as asc between by cache case cast create cross cube database delete desc describe distinct drop \
    else end except exists explain false from full group having if ilike in inner insert intersect interval into is join lateral \
    left like limit merge not null offset on or order outer over overwrite partition partitioned pivot replace right rollup select \
    set show summarize table tables temporary then true union unpivot update use using values view when where window with";

pub fn editor(engine: Engine) -> Result<Reedline> {
    let mut keys = default_emacs_keybindings();
    let complete =
        ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    let editor = Reedline::create()
        .with_edit_mode(Box::new(Emacs::new(keys)))
        .with_validator(Box::new(Sql))
        .with_highlighter(Box::new(Sql))
        .with_completer(Box::new(Completion::new(engine)))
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
    let folder = folders::private(&folders::state()?).ok()?;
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
        if script::is_complete(input) { ValidationResult::Complete } else { ValidationResult::Incomplete }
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
