//! Cuts a user's batch into pieces that spread over tasks and fit in a message to another process.

use arrow::{array::RecordBatch, datatypes::SchemaRef};

use super::{conform::conform, layout::Layout};
use crate::error::{Error, Result};

const MAX_ROWS: usize = 65_536;
/// Only a single row may be larger.
const MAX_BYTES: usize = 16 << 20;

/// The batch's rows in `schema`, which must be canonical. Cutting copies nothing.
pub(crate) fn conformed_slices(
    batch: &RecordBatch,
    schema: &SchemaRef,
) -> Result<Vec<(RecordBatch, Layout)>> {
    let mut slices = Vec::new();
    for start in (0..batch.num_rows()).step_by(MAX_ROWS) {
        add(batch.slice(start, MAX_ROWS.min(batch.num_rows() - start)), schema, &mut slices)?;
    }
    Ok(slices)
}

fn add(slice: RecordBatch, schema: &SchemaRef, slices: &mut Vec<(RecordBatch, Layout)>) -> Result<()> {
    let rows = slice.num_rows();
    let whole = match conform(&slice, schema).map(|batch| (Layout::of_batch(&batch), batch)) {
        Ok((layout, batch)) if layout.packed_size() <= MAX_BYTES || rows == 1 => {
            slices.push((batch, layout));
            return Ok(());
        }
        Ok((_, batch)) => batch,
        // Large and view arrays may overflow 32-bit offsets. Any other fault is found again in one half.
        Err(Error::Conversion { .. }) if rows > 1 => slice,
        Err(error) => return Err(error),
    };
    add(whole.slice(0, rows / 2), schema, slices)?;
    add(whole.slice(rows / 2, rows - rows / 2), schema, slices)
}
