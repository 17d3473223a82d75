//! Receives a result a few partitions ahead of its reader. Tasks never wait for the reader: their chunks
//! are spooled, and back-pressure only delays the next tasks' start.

use std::{
    collections::{HashMap, VecDeque},
    fmt,
    ops::Range,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
};

use arrow::{
    array::{RecordBatch, RecordBatchReader},
    datatypes::SchemaRef,
    error::ArrowError,
};

use super::{
    chunk::{Decoder, with_chunk},
    collect::{RowWindow, rows_lost},
    spool::{Spool, Stored},
};
use crate::{
    error::{Error, Result},
    jvm::{self, Arguments, Callback, Handle, Object, Registration, Value},
};

/// A query's batches, in order. Dropping it cancels the query.
///
/// As an [`Iterator`] it wraps each [`Error`] in [`ArrowError::ExternalError`], which
/// [`RecordBatchReader`] requires; [`next_batch`](Self::next_batch) gives the error itself.
pub struct BatchStream {
    inbox: Arc<Inbox>,
    decoder: Decoder,
    window: RowWindow,
    scratch: Vec<u8>,
    /// `None` once the stream has ended. Dropping the handle cancels the query.
    running: Option<(Handle, Registration)>,
}

struct Inbox {
    spool: Spool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    partitions: HashMap<usize, Partition>,
    reading: usize,
    /// Set when tasks are never retried, so that a running task's rows are as good as a finished one's.
    read_early: bool,
    outcome: Option<Result<()>>,
}

#[derive(Default)]
struct Partition {
    attempts: HashMap<i64, VecDeque<Stored>>,
    /// The attempt whose rows count: the first to be read from, or the one that Spark accepted.
    chosen: Option<i64>,
    committed: Option<Range<usize>>,
}

enum Step {
    Chunk(Stored),
    PartitionEnd,
}

const ALL_ROWS: Range<usize> = 0..usize::MAX;

impl BatchStream {
    pub(crate) fn start(frame: &Object, schema: SchemaRef) -> Result<BatchStream> {
        let query: Handle = frame.call("stream", [])?.try_into()?;
        let directory: String = query.call("spillDirectory", [])?.try_into()?;
        let inbox = Arc::new(Inbox {
            spool: Spool::new(directory.into()),
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        let registration = Registration::new(inbox.clone());
        let reporter = inbox.clone();
        jvm::call_later(&query, "stream", [registration.id()], move |outcome| {
            reporter.finish(outcome.map(drop))
        })?;
        let (decoder, window) = (Decoder::new(schema), RowWindow::new(ALL_ROWS));
        Ok(BatchStream { inbox, decoder, window, scratch: Vec::new(), running: Some((query, registration)) })
    }

    /// Waits for the next batch. After the last one, or after an error, it returns `None`.
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.running.is_none() {
            return Ok(None);
        }
        let next = self.read();
        if !matches!(next, Ok(Some(_))) {
            self.close();
        }
        next
    }

    fn read(&mut self) -> Result<Option<RecordBatch>> {
        while let Some((step, wanted)) = self.inbox.wait_for_step()? {
            self.window.wanted = wanted;
            match step {
                Step::Chunk(stored) => {
                    let batch = self.decoder.decode(stored.read(&mut self.scratch)?)?;
                    if let Some(batch) = self.window.clip(batch) {
                        return Ok(Some(batch));
                    }
                }
                Step::PartitionEnd if self.window.is_filled() => self.window = RowWindow::new(ALL_ROWS),
                Step::PartitionEnd => return Err(rows_lost()),
            }
        }
        Ok(None)
    }

    fn close(&mut self) {
        self.inbox.finish(Ok(()));
        self.inbox.state().partitions.clear();
        self.running = None;
    }
}

impl Drop for BatchStream {
    fn drop(&mut self) {
        self.close();
    }
}

impl Iterator for BatchStream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(|error| ArrowError::ExternalError(Box::new(error))).transpose()
    }
}

impl RecordBatchReader for BatchStream {
    fn schema(&self) -> SchemaRef {
        self.decoder.schema().clone()
    }
}

impl fmt::Debug for BatchStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchStream").field("schema", self.decoder.schema()).finish_non_exhaustive()
    }
}

impl Inbox {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first outcome stands.
    fn finish(&self, outcome: Result<()>) {
        self.state().outcome.get_or_insert(outcome);
        self.changed.notify_all();
    }

    fn wait_for_step(&self) -> Result<Option<(Step, Range<usize>)>> {
        let mut state = self.state();
        loop {
            if let Some(step) = state.take_step() {
                if let Step::PartitionEnd = step.0 {
                    self.changed.notify_all();
                }
                return Ok(Some(step));
            }
            if let Some(outcome) = &state.outcome {
                return outcome.clone().map(|()| None);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn receive(&self, mut arguments: Arguments) -> Result<()> {
        let (partition, attempt) = (arguments.take()?, arguments.take()?);
        let stored = with_chunk(&mut arguments, |chunk| self.spool.store(chunk))?;
        let mut state = self.state();
        if partition >= state.reading && state.outcome.is_none() {
            let partition = state.partitions.entry(partition).or_default();
            if partition.committed.is_none() {
                partition.attempts.entry(attempt).or_default().push_back(stored);
            }
        }
        Ok(())
    }

    fn commit(&self, mut arguments: Arguments) -> Result<()> {
        let (index, attempt): (usize, i64) = (arguments.take()?, arguments.take()?);
        let mut state = self.state();
        let partition = state.partitions.entry(index).or_default();
        if *partition.chosen.get_or_insert(attempt) != attempt {
            let message = format!(
                "Spark ran partition {index} again after some of its rows were read; run the query again"
            );
            return Err(Error::Io { kind: std::io::ErrorKind::Interrupted, message });
        }
        partition.attempts.retain(|candidate, _| *candidate == attempt);
        partition.committed = Some(arguments.take()?..arguments.take()?);
        Ok(())
    }

    fn wait_for_reader(&self, partition: usize) {
        drop(
            self.changed
                .wait_while(self.state(), |state| state.reading < partition && state.outcome.is_none()),
        );
    }
}

impl State {
    fn take_step(&mut self) -> Option<(Step, Range<usize>)> {
        let partition = self.partitions.get_mut(&self.reading)?;
        if self.read_early && partition.chosen.is_none() {
            partition.chosen = partition.attempts.keys().min().copied();
        }
        if let Some(stored) = partition.attempts.get_mut(&partition.chosen?).and_then(VecDeque::pop_front) {
            return Some((Step::Chunk(stored), partition.committed.clone().unwrap_or(ALL_ROWS)));
        }
        let wanted = partition.committed.clone()?;
        self.partitions.remove(&self.reading);
        self.reading += 1;
        Some((Step::PartitionEnd, wanted))
    }
}

impl Callback for Inbox {
    fn call(&self, method: &str, mut arguments: Arguments) -> Result<Value> {
        let outcome = match method {
            "readEarly" => {
                self.state().read_early = true;
                Ok(())
            }
            "hasReached" => return Ok((self.state().reading >= arguments.take()?).into()),
            "chunk" => self.receive(arguments),
            "commit" => self.commit(arguments),
            "awaitReader" => arguments.take().map(|partition| self.wait_for_reader(partition)),
            _ => Err(Error::Internal(format!("a stream has no method {method}"))),
        };
        if outcome.is_err() {
            self.finish(outcome);
        }
        self.changed.notify_all();
        // False stops the query.
        Ok(self.state().outcome.is_none().into())
    }

    fn native_bytes(&self) -> u64 {
        self.spool.bytes_in_memory() as u64
    }
}
