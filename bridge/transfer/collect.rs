//! Receives a whole result. Chunks are decoded as they arrive, on the threads that bring them.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicU64},
};

use arrow::{array::RecordBatch, datatypes::SchemaRef};

use super::{
    Claim,
    chunk::{Decoder, with_chunk},
};
use crate::{
    error::{Error, Result},
    jvm::{Arguments, Callback, Object, Registration, Value},
};

/// The limit covers all running collects together, since together they could exhaust the machine.
static BYTES_BEING_COLLECTED: AtomicU64 = AtomicU64::new(0);

struct Collector {
    decoder: Decoder,
    extra_bytes: fn(&RecordBatch) -> usize,
    state: Mutex<State>,
}

struct State {
    limit: u64,
    claim: Claim,
    /// By partition, then task attempt. Only the attempt that Spark accepts is committed.
    attempts: HashMap<usize, HashMap<i64, Vec<RecordBatch>>>,
    committed: BTreeMap<usize, Vec<RecordBatch>>,
    failure: Option<Error>,
}

impl Default for State {
    fn default() -> State {
        State {
            limit: 0,
            claim: Claim::on(&BYTES_BEING_COLLECTED),
            attempts: HashMap::new(),
            committed: BTreeMap::new(),
            failure: None,
        }
    }
}

/// `extra_bytes` is the memory that the caller will need for a batch, which counts against the limit too.
pub(crate) fn collect(
    frame: &Object,
    schema: SchemaRef,
    extra_bytes: fn(&RecordBatch) -> usize,
) -> Result<Vec<RecordBatch>> {
    let collector =
        Arc::new(Collector { decoder: Decoder::new(schema.clone()), extra_bytes, state: Mutex::default() });
    let registration = Registration::new(collector.clone());
    let outcome = frame.call("collect", [registration.id()]);
    drop(registration);

    let mut state = mem::take(&mut *collector.state());
    state.failure.take().map_or(outcome, Err)?;
    let batches: Vec<_> = mem::take(&mut state.committed).into_values().flatten().collect();
    // An empty result still tells its schema.
    Ok(if batches.is_empty() { vec![RecordBatch::new_empty(schema)] } else { batches })
}

impl Collector {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn receive(&self, mut arguments: Arguments) -> Result<()> {
        let (partition, attempt) = (arguments.take()?, arguments.take()?);
        let batch = with_chunk(&mut arguments, |chunk| self.decoder.decode(chunk))?;
        let bytes = batch.get_array_memory_size() + (self.extra_bytes)(&batch);
        let mut state = self.state();
        if state.claim.add(bytes as u64) > state.limit {
            return Err(Error::ResultTooLarge { limit: state.limit });
        }
        state.attempts.entry(partition).or_default().entry(attempt).or_default().push(batch);
        Ok(())
    }

    fn commit(&self, mut arguments: Arguments) -> Result<()> {
        let (partition, attempt) = (arguments.take()?, arguments.take()?);
        let mut wanted = RowWindow::new(arguments.take()?..arguments.take()?);
        let mut state = self.state();
        let batches = state.attempts.remove(&partition).and_then(|mut attempts| attempts.remove(&attempt));
        let batches = batches.into_iter().flatten().filter_map(|batch| wanted.clip(batch)).collect();
        if !wanted.is_filled() {
            return Err(rows_lost());
        }
        state.committed.insert(partition, batches);
        Ok(())
    }
}

impl Callback for Collector {
    fn call(&self, method: &str, mut arguments: Arguments) -> Result<Value> {
        let outcome = match method {
            "limit" => arguments.take().map(|limit: usize| self.state().limit = limit as u64),
            "chunk" => self.receive(arguments),
            "commit" => self.commit(arguments),
            _ => Err(Error::Internal(format!("a collector has no method {method}"))),
        };
        let mut state = self.state();
        if let Err(error) = outcome {
            state.failure.get_or_insert(error);
        }
        // False stops the query.
        Ok(state.failure.is_none().into())
    }

    fn native_bytes(&self) -> u64 {
        self.state().claim.bytes()
    }
}

pub(super) fn rows_lost() -> Error {
    Error::internal("a task counted more rows than arrived")
}

/// The rows of a partition that count, which under `LIMIT` or `OFFSET` is not all of them.
pub(super) struct RowWindow {
    pub wanted: Range<usize>,
    seen: usize,
}

impl RowWindow {
    pub fn new(wanted: Range<usize>) -> RowWindow {
        RowWindow { wanted, seen: 0 }
    }

    /// The wanted part of the partition's next batch.
    pub fn clip(&mut self, batch: RecordBatch) -> Option<RecordBatch> {
        let (first, rows) = (self.seen, batch.num_rows());
        self.seen += rows;
        let [start, end] =
            [self.wanted.start, self.wanted.end].map(|row| row.saturating_sub(first).min(rows));
        (start < end).then(|| if end - start == rows { batch } else { batch.slice(start, end - start) })
    }

    pub fn is_filled(&self) -> bool {
        self.seen >= self.wanted.end
    }
}
