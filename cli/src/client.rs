//! Sends requests to an engine and shows what comes back.

use std::{
    io::Write,
    path::{self, Path},
    sync::mpsc::RecvTimeoutError,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    engine::{Engine, Event, Failure, Parameter, Request, View},
    interrupt,
    render::Style,
    rust, script,
};

const PATIENCE: Duration = Duration::from_millis(50);
/// Quick statements show no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(400);

pub struct Client {
    pub engine: Engine,
    pub parameters: Vec<Parameter>,
}

/// Where a statement's result goes.
pub trait Sink: Write {
    /// Called before the data of each result.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Sink for Vec<u8> {}

/// A statement's failure, with a caret, and the line of the statement that it is on.
#[derive(Debug)]
struct StatementError {
    line: usize,
    text: String,
}

impl std::fmt::Display for StatementError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for StatementError {}

impl Client {
    pub fn query(&self, statement: &str, view: View, sink: &mut dyn Sink) -> Result<()> {
        let (sql, files) = script::with_files(statement);
        files.iter().try_for_each(|file| self.name_file(file, file))?;
        let request = Request::Query { sql: sql.clone(), parameters: self.parameters.clone(), view };
        Ok(exchange(&self.engine, request, sink)?
            .map_err(|failure| StatementError { line: failure.line(), text: failure.show(&sql) })?)
    }

    /// Stops at the first statement that fails, and says where in `name` that is.
    pub fn script(&self, name: &str, text: &str, style: &Style, sink: &mut dyn Sink) -> Result<()> {
        for statement in script::statements(text.trim_start_matches('\u{feff}')) {
            self.query(statement.text, View::Rows(style.clone()), sink).map_err(|error| match error
                .downcast_ref::<StatementError>(
            ) {
                Some(failure) => anyhow!("{name}:{}: {failure}", statement.line + failure.line - 1),
                None => error.context(format!("{name}:{}", statement.line)),
            })?;
        }
        Ok(())
    }

    pub fn name_file(&self, name: &str, location: &str) -> Result<()> {
        let path = if location.contains(":/") {
            location.to_owned()
        } else {
            path::absolute(location)?.display().to_string()
        };
        ask(&self.engine, Request::Table { name: name.to_owned(), path }).map(drop)
    }

    /// Returns what was registered.
    pub fn load(&self, source: &Path) -> Result<String> {
        ask(&self.engine, rust::functions_request(source)?)
    }
}

/// For requests whose answer is short.
pub fn ask(engine: &Engine, request: Request) -> Result<String> {
    let mut answer = Vec::new();
    exchange(engine, request, &mut answer)?.map_err(|failure| anyhow!(failure.show("")))?;
    Ok(String::from_utf8(answer)?)
}

/// Returning early cancels the request.
fn exchange(engine: &Engine, request: Request, sink: &mut dyn Sink) -> Result<Result<(), Failure>> {
    let (reply, began) = (engine.send(request)?, Instant::now());
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {bar:30} {pos}/{len} tasks")?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let mut counts = (0, 0);
    loop {
        if interrupt::take() {
            bail!(sparkbridge::Error::Cancelled);
        }
        match reply.events.recv_timeout(PATIENCE) {
            Ok(Event::Result) => sink.begin()?,
            Ok(Event::Data(bytes)) => {
                // The bar would be drawn among the rows.
                bar.finish_and_clear();
                sink.write_all(&bytes).and_then(|()| sink.flush())?;
            }
            Ok(Event::Progress { done, total }) => counts = (done, total),
            Ok(Event::End(outcome)) => return Ok(outcome),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => bail!("the session ended before it answered"),
        }
        if began.elapsed() > QUIET_TIME && !bar.is_finished() {
            bar.set_length(counts.1.max(1));
            bar.set_position(counts.0);
            bar.tick();
        }
    }
}
