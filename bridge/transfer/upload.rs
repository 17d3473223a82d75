//! Keeps uploaded batches for Spark to scan (`Upload.scala`). Local tasks read them in place.

use std::sync::Arc;

use arrow::{array::RecordBatch, datatypes::Schema};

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

/// Returns the shim's frame.
pub(crate) fn upload(
    session: &Object,
    schema: &Schema,
    input: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Value> {
    let schema = canonical_schema(schema)?;
    let (mut batches, mut sizes) = (Vec::new(), Vec::new());
    for batch in input {
        for (slice, layout) in conformed_slices(&batch?, &schema)? {
            batches.push(slice);
            sizes.push(layout.packed_size() as i64);
        }
    }
    let rows = batches.iter().map(|batch| batch.num_rows() as i64).collect();
    let registration =
        Registration::new(Arc::new(Upload { batches, bytes: sizes.iter().sum::<i64>() as u64 }));
    let frame = session.call(
        "upload",
        [registration.id(), schema_to_json(&schema)?.into(), Value::Longs(rows), Value::Longs(sizes)],
    )?;
    registration.hand_over();
    Ok(frame)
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
