//! Keeps uploaded batches for Spark to scan (`Upload.scala`). Local tasks read them in place.

use std::sync::Arc;

use arrow::{
    array::RecordBatch,
    datatypes::{Schema, SchemaRef},
};

use super::{canonical_schema, conformed_slices, layout::Layout, schema_to_json};
use crate::{
    error::Result,
    jvm::{Arguments, Callback, Object, Registration, Value},
};

/// The shim releases it only when no task is reading from it.
struct Upload {
    batches: Vec<RecordBatch>,
    bytes: u64,
}

/// Returns the shim's frame, which divides the batches among tasks by their size.
pub(crate) fn upload(
    session: &Object,
    schema: &Schema,
    input: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Value> {
    let mut slices = Slices::new(schema)?;
    slices.add(input)?;
    slices.send(session, Vec::new())
}

/// Returns the shim's frame, which has one partition for each of `partitions`.
pub(crate) fn upload_partitions(
    session: &Object,
    schema: &Schema,
    partitions: impl IntoIterator<Item: IntoIterator<Item = RecordBatch>>,
) -> Result<Value> {
    let (mut slices, mut firsts) = (Slices::new(schema)?, Vec::new());
    for partition in partitions {
        firsts.push(slices.batches.len() as i64);
        slices.add(partition.into_iter().map(Ok))?;
    }
    slices.send(session, firsts)
}

struct Slices {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
    sizes: Vec<i64>,
}

impl Slices {
    fn new(schema: &Schema) -> Result<Slices> {
        Ok(Slices { schema: canonical_schema(schema)?, batches: Vec::new(), sizes: Vec::new() })
    }

    fn add(&mut self, input: impl Iterator<Item = Result<RecordBatch>>) -> Result<()> {
        for batch in input {
            for (slice, layout) in conformed_slices(&batch?, &self.schema)? {
                self.batches.push(slice);
                self.sizes.push(layout.packed_size() as i64);
            }
        }
        Ok(())
    }

    fn send(self, session: &Object, firsts: Vec<i64>) -> Result<Value> {
        let Slices { schema, batches, sizes } = self;
        let rows = batches.iter().map(|batch| batch.num_rows() as i64).collect();
        let registration =
            Registration::new(Arc::new(Upload { batches, bytes: sizes.iter().sum::<i64>() as u64 }));
        let [rows, sizes, firsts] = [rows, sizes, firsts].map(Value::Longs);
        let frame = session
            .call("upload", [registration.id(), schema_to_json(&schema)?.into(), rows, sizes, firsts])?;
        registration.hand_over();
        Ok(frame)
    }
}

impl Callback for Upload {
    fn call(&self, method: &str, mut arguments: Arguments) -> Result<Value> {
        let (batch, columns): (usize, Vec<i64>) = (arguments.take()?, arguments.take()?);
        let batch = &self.batches[batch];
        let layout = Layout::of(
            batch.num_rows(),
            columns.iter().map(|column| batch.column(*column as usize).as_ref()),
        );
        if method == "inPlace" {
            return Ok(layout.in_place().into());
        }
        let mut block = vec![0; layout.packed_size()];
        layout.pack(&mut block);
        Ok(block.into())
    }

    fn native_bytes(&self) -> u64 {
        self.bytes
    }
}
