//! Runs statements and commands, from the keyboard or from a script.

mod commands;
mod completion;
mod editor;

use std::time::Instant;

use anyhow::{Result, anyhow};
use reedline::Signal;

use crate::{
    client::{Client, StatementError, ask},
    destination::Destination,
    engine::{Request, View},
    interrupt,
    render::{Format, Screen, Style, terminal_width},
    script::{self, Kind},
};

const SHOWN_ROWS: u32 = 40;

pub struct Shell {
    client: Client,
    format: Format,
    /// The file of `--output`, which takes the place of standard output.
    file_style: Option<Style>,
    /// How many rows a table shows. A script's tables are whole.
    rows: Option<u32>,
    timer: bool,
    /// How many `.read` commands are running.
    depth: usize,
    done: bool,
}

pub fn run(client: Client, format: Format) -> Result<()> {
    eprintln!("{}. End statements with ; or enter .help.", ask(&client.engine, Request::Describe)?.trim());
    let mut editor = editor::editor(client.engine.clone())?;
    let mut shell = Shell { rows: Some(SHOWN_ROWS), timer: true, ..Shell::scripted(client, format, None) };
    while !shell.done {
        match editor.read_line(&editor::Prompt)? {
            Signal::Success(input) => {
                let _ = editor.sync_history();
                interrupt::take();
                match shell.handle(&input) {
                    Err(error) if matches!(error.downcast_ref(), Some(sparkbridge::Error::Cancelled)) => {
                        eprintln!("\rCancelled.")
                    }
                    Err(error) => crate::report(&error),
                    Ok(()) => {}
                }
            }
            Signal::CtrlD => break,
            _ => {}
        }
    }
    Ok(())
}

impl Shell {
    pub fn scripted(client: Client, format: Format, file_style: Option<Style>) -> Shell {
        Shell { client, format, file_style, rows: None, timer: false, depth: 0, done: false }
    }

    fn handle(&mut self, input: &str) -> Result<()> {
        script::statements(input)
            .iter()
            .try_for_each(|statement| self.statement(statement.text, &mut Destination::stdout(false)))
    }

    /// Stops at the first statement that fails, and says where in `name` that is.
    pub fn script(&mut self, name: &str, text: &str, out: &mut Destination) -> Result<()> {
        for statement in script::statements(text.trim_start_matches('\u{feff}')) {
            self.statement(statement.text, out).map_err(|error| {
                match error.downcast_ref::<StatementError>() {
                    Some(failure) => anyhow!("{name}:{}: {failure}", statement.line + failure.line - 1),
                    None => error.context(format!("{name}:{}", statement.line)),
                }
            })?;
        }
        Ok(())
    }

    /// Besides Spark's SQL, there are commands, `SUMMARIZE source`, `DESCRIBE 'file'`, `EXIT` and `QUIT`.
    fn statement(&mut self, text: &str, out: &mut Destination) -> Result<()> {
        let code: Vec<_> = script::code(text).take(2).collect();
        match &code[..] {
            _ if self.done => Ok(()),
            [first, ..] if first.text == "." => self.command(text[1..].trim_end(), out),
            [only] if only.is_any(&["exit", "quit"]) => self.command("quit", out),
            [first, next] if first.is("summarize") => {
                self.command(&format!("summary {}", &text[next.start..]), out)
            }
            [first, next] if first.is_any(&["describe", "desc"]) && next.kind == Kind::Text => {
                self.command(&format!("describe {}", &text[next.start..]), out)
            }
            _ => self.show(text, View::Rows(self.style(self.rows)?), out),
        }
    }

    fn style(&self, rows: Option<u32>) -> Result<Style> {
        if let Some(style) = &self.file_style {
            return Ok(style.clone());
        }
        let mut style = Style::for_stdout(self.format)?;
        style.screen = rows.map(|rows| Screen { width: terminal_width(), rows });
        Ok(style)
    }

    fn show(&self, statement: &str, view: View, out: &mut Destination) -> Result<()> {
        let began = Instant::now();
        self.client.query(statement, view, out)?;
        if self.timer {
            eprintln!("{:.2} s", began.elapsed().as_secs_f64());
        }
        Ok(())
    }
}
