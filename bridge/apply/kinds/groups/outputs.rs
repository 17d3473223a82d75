//! Joins groups' small results into batches that are worth sending.

use std::{collections::VecDeque, mem, sync::Arc};

use arrow::{
    array::{RecordBatch, RecordBatchOptions},
    compute::concat,
    datatypes::{Field, Schema},
    error::ArrowError,
};

use crate::transfer::bytes_in;

const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Outputs {
    /// They all have the same names and types.
    pending: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
    ready: VecDeque<RecordBatch>,
}

impl Outputs {
    pub fn push(&mut self, batch: RecordBatch) {
        if batch.num_rows() == 0 {
            return;
        }
        let bytes = batch.columns().iter().map(|column| bytes_in(column)).sum::<usize>();
        let fits = self.rows + batch.num_rows() <= BATCH_ROWS && self.bytes + bytes <= BATCH_BYTES;
        if !fits || self.pending.first().is_some_and(|first| !are_alike(first, &batch)) {
            self.flush();
        }
        self.rows += batch.num_rows();
        self.bytes += bytes;
        self.pending.push(batch);
        if self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        let (batches, rows) = (mem::take(&mut self.pending), mem::take(&mut self.rows));
        self.bytes = 0;
        // Joining fails if dictionaries have more values together than their keys can number.
        match (batches.len() > 1).then(|| join(&batches, rows)) {
            Some(Ok(joined)) => self.ready.push_back(joined),
            _ => self.ready.extend(batches),
        }
    }

    pub fn take_ready(&mut self) -> Option<RecordBatch> {
        self.ready.pop_front()
    }
}

/// Nullability is left out: Arrow often infers it from the values, which are checked later.
fn are_alike(first: &RecordBatch, second: &RecordBatch) -> bool {
    let (first, second) = (first.schema_ref().fields(), second.schema_ref().fields());
    first.len() == second.len()
        && first.iter().zip(second).all(|(a, b)| a.name() == b.name() && a.data_type() == b.data_type())
}

fn join(batches: &[RecordBatch], rows: usize) -> Result<RecordBatch, ArrowError> {
    let fields = batches[0].schema_ref().fields().iter().map(|field| Field::clone(field).with_nullable(true));
    let column =
        |index| concat(&batches.iter().map(|batch| batch.column(index).as_ref()).collect::<Vec<_>>());
    let columns = (0..batches[0].num_columns()).map(column).collect::<Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Arc::new(Schema::new(fields.collect::<Vec<_>>())), columns, &options)
}
