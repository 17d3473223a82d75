//! The interactive shell.

mod commands;
mod editor;

use std::time::Instant;

use anyhow::Result;
use reedline::Signal;

use crate::{
    client::{Client, ask},
    destination::Destination,
    engine::{Request, View},
    interrupt,
    render::{Format, Screen, Style},
    script,
};

struct Shell {
    client: Client,
    format: Format,
    rows: u32,
    timer: bool,
    done: bool,
}

pub fn run(client: Client, format: Format) -> Result<()> {
    eprintln!(
        "{}. End statements with a semicolon; .help lists the commands.",
        ask(&client.engine, Request::Describe)?.trim()
    );
    let mut editor = editor::editor(client.engine.clone())?;
    let mut shell = Shell { client, format, rows: 40, timer: true, done: false };
    while !shell.done {
        match editor.read_line(&editor::Prompt)? {
            Signal::Success(input) => {
                let _ = editor.sync_history();
                interrupt::take();
                match shell.handle(&input) {
                    Err(error) if matches!(error.downcast_ref(), Some(sparkbridge::Error::Cancelled)) => {
                        eprintln!("\nCancelled.")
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

fn width() -> usize {
    terminal_size::terminal_size().map_or(100, |(width, _)| width.0.into())
}

impl Shell {
    fn handle(&mut self, input: &str) -> Result<()> {
        match input.trim().strip_prefix('.') {
            Some(command) => self.command(command),
            None => self.script(input),
        }
    }

    fn script(&self, text: &str) -> Result<()> {
        script::statements(text)
            .iter()
            .try_for_each(|statement| self.show(statement.text, View::Rows(self.style(self.rows)?)))
    }

    fn style(&self, rows: u32) -> Result<Style> {
        let mut style = Style::for_stdout(self.format)?;
        style.screen = Some(Screen { width: width(), rows });
        Ok(style)
    }

    fn show(&self, statement: &str, view: View) -> Result<()> {
        self.deliver(statement, view, Destination::stdout(false))
    }

    fn deliver(&self, statement: &str, view: View, mut destination: Destination) -> Result<()> {
        let began = Instant::now();
        self.client.query(statement, view, &mut destination)?;
        destination.finish()?;
        if self.timer {
            eprintln!("{:.2} s", began.elapsed().as_secs_f64());
        }
        Ok(())
    }
}
