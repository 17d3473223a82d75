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
    render::terminal_width,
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
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct StatementError {
    pub line: usize,
    text: String,
}

impl Client {
    pub fn query(&self, statement: &str, view: View, sink: &mut dyn Sink) -> Result<()> {
        let (sql, files) = script::with_files(statement);
        files.iter().try_for_each(|file| self.name_file(file, file))?;
        let request = Request::Query { sql: sql.clone(), parameters: self.parameters.clone(), view };
        Ok(exchange(&self.engine, request, sink)?.map_err(|failure| StatementError {
            line: failure.line(),
            text: failure.place_in(statement, &sql).show(statement, terminal_width()),
        })?)
    }

    pub fn name_file(&self, name: &str, location: &str) -> Result<()> {
        let path = if location.contains(":/") {
            location.to_owned()
        } else {
            path::absolute(location)?.display().to_string()
        };
        ask(&self.engine, Request::Table { name: name.to_owned(), path }).map(drop).map_err(|error| {
            match error.to_string() {
                text if text.contains("the option ") => {
                    anyhow!("{text}\nOptions follow the path, as in 'x.csv?sep=;&header=false'")
                }
                _ => error,
            }
        })
    }

    /// Returns what was registered.
    pub fn load(&self, source: &Path) -> Result<String> {
        ask(&self.engine, rust::functions_request(source)?)
    }
}

/// For requests whose answer is short.
pub fn ask(engine: &Engine, request: Request) -> Result<String> {
    let mut answer = Vec::new();
    exchange(engine, request, &mut answer)?.map_err(|failure| anyhow!(failure.show("", 0)))?;
    Ok(String::from_utf8(answer)?)
}

/// Returning early cancels the request.
fn exchange(engine: &Engine, request: Request, sink: &mut dyn Sink) -> Result<Result<(), Failure>> {
    let (reply, began) = (engine.send(request)?, Instant::now());
    let waiting = ProgressStyle::with_template("{spinner} {elapsed:>3}")?;
    let mut counting =
        Some(ProgressStyle::with_template("{spinner} {elapsed:>3} {bar:20} {pos}/{len} tasks")?);
    let bar = ProgressBar::new(0).with_style(waiting).with_finish(indicatif::ProgressFinish::AndClear);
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
            if let Some(style) = counting.take_if(|_| counts.1 > 0) {
                bar.set_style(style);
            }
            bar.set_length(counts.1);
            bar.set_position(counts.0);
            bar.tick();
        }
    }
}
