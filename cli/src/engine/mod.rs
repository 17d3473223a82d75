//! What runs requests: a session in this process, or a warm one behind a socket.

mod execute;
mod failure;
mod parameter;
mod views;

use std::{
    collections::BTreeSet,
    io::{self, BufReader, BufWriter, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::PathBuf,
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
};

use anyhow::{Context, Result};
pub use failure::Failure;
pub use parameter::Parameter;
use serde::{Deserialize, Serialize};
use sparkbridge::{RunningAction, Spark};

use crate::{plot::Plot, render::Style};

const QUEUED_EVENTS: usize = 4;
const DATA_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Query {
        sql: String,
        parameters: Vec<Parameter>,
        view: View,
    },
    /// Names the file, which may end in `?OPTION=VALUE&...`, as a view.
    Table {
        name: String,
        path: String,
    },
    /// Builds a package with this build cache, and registers its functions.
    Load {
        package: PathBuf,
        profile: String,
        cache: PathBuf,
    },
    /// Lists, as JSON, the names that could complete a statement with these words.
    Names {
        words: Vec<String>,
    },
    WebUi,
    /// One line about the session.
    Describe,
    /// Ends a warm session.
    Stop,
}

/// The answer to [`Request::Names`].
#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    pub tables: BTreeSet<String>,
    pub columns: BTreeSet<String>,
    pub functions: BTreeSet<String>,
}

/// What to make of a query's rows.
#[derive(Serialize, Deserialize)]
pub enum View {
    Rows(Style),
    Summary(Style),
    Plot(Plot),
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The statement has a result, whose data follows.
    Result,
    Data(#[serde(with = "serde_bytes")] Vec<u8>),
    Progress {
        done: u64,
        total: u64,
    },
    End(Result<(), Failure>),
}

#[derive(Clone)]
pub enum Engine {
    Here(Spark),
    Warm(PathBuf),
}

/// A request that is running. Dropping it cancels it.
pub struct Reply {
    pub events: Receiver<Event>,
    _action: Option<RunningAction<()>>,
    socket: Option<UnixStream>,
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.socket.iter().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }
}

impl Engine {
    pub fn send(&self, request: Request) -> Result<Reply> {
        let (sender, events) = mpsc::sync_channel(QUEUED_EVENTS);
        match self {
            Engine::Here(spark) => {
                Ok(Reply { events, _action: Some(start(spark, request, sender)), socket: None })
            }
            Engine::Warm(path) => {
                let mut socket =
                    UnixStream::connect(path).context("the session has ended; start it again")?;
                socket.write_all(&rmp_serde::to_vec_named(&request)?)?;
                let mut replies = BufReader::new(socket.try_clone()?);
                thread::spawn(move || {
                    while rmp_serde::from_read(&mut replies).is_ok_and(|event| sender.send(event).is_ok()) {}
                });
                Ok(Reply { events, _action: None, socket: Some(socket) })
            }
        }
    }
}

fn start(spark: &Spark, request: Request, events: SyncSender<Event>) -> RunningAction<()> {
    let progress = events.clone();
    let action = spark.action(move |spark| {
        let mut data = BufWriter::with_capacity(DATA_BYTES, DataEvents(events.clone()));
        let outcome = execute::execute(spark, request, &mut data, &|| drop(events.send(Event::Result)));
        let outcome = outcome.and_then(|()| Ok(data.flush()?));
        drop(data);
        let _ = events.send(Event::End(outcome.map_err(Failure::from)));
        Ok(())
    });
    action
        .on_progress(move |now| {
            drop(progress.try_send(Event::Progress { done: now.completed_tasks, total: now.tasks }))
        })
        .start()
}

struct DataEvents(SyncSender<Event>);

impl Write for DataEvents {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .send(Event::Data(bytes.to_vec()))
            .map(|()| bytes.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
