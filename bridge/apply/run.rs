//! One function over one partition. Direct calls and workers share this, so they behave alike.

use std::{fs, sync::Arc, vec};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use serde::Deserialize;

use super::{function::Code, guard::Guarded, partition::Partition, task::Task};
use crate::{
    error::{Error, Result},
    transfer::{Decoder, Layout, conformed_slices, schema_from_json},
};

/// The columns that a function is given and must return. The shim sends them with the task.
#[derive(Deserialize)]
struct Signature {
    input: String,
    output: String,
}

pub(super) struct Run {
    function: Guarded,
    /// After `function`, which may use the directory until it is dropped.
    scratch: Scratch,
    output_schema: SchemaRef,
    slices: vec::IntoIter<(RecordBatch, Layout)>,
}

struct Scratch(Task);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0.0.scratch);
    }
}

impl Run {
    /// # Safety
    /// `code` must be fit for [`Code::call`].
    pub unsafe fn start(
        code: &[u8],
        task: &[u8],
        mut pull: impl FnMut(&Decoder) -> Result<Option<RecordBatch>> + 'static,
    ) -> Result<Run> {
        let signature: Signature = serde_json::from_slice(task).map_err(Error::internal)?;
        let decoder = Decoder::new(schema_from_json(&signature.input)?);
        let partition = Partition::new(decoder.schema().clone(), Box::new(move || pull(&decoder)));
        let output_schema = schema_from_json(&signature.output)?;
        let task = Task(Arc::new(serde_json::from_slice(task).map_err(Error::internal)?));
        let scratch = Scratch(task.clone());
        // SAFETY: the caller promises it.
        let function = Guarded::start(task, partition, |partition| unsafe { Code::call(code, partition) })?;
        Ok(Run { function, scratch, output_schema, slices: Vec::new().into_iter() })
    }

    /// The next piece of output. A layout keeps its buffers alive.
    pub fn next(&mut self) -> Result<Option<Layout>> {
        loop {
            if let Some((_, layout)) = self.slices.next() {
                return Ok(Some(layout));
            }
            let Some(batch) = self.function.next()? else { return Ok(None) };
            let unfit =
                |error| Error::Function(format!("its result does not fit the declared schema: {error}"));
            self.slices = conformed_slices(&batch, &self.output_schema).map_err(unfit)?.into_iter();
        }
    }

    /// Drops the function, and returns its counts for the shim's `Tallies`: a line of name and amount for each.
    pub fn finish(self) -> String {
        drop(self.function);
        self.scratch.0.counts().iter().map(|(counter, count)| format!("{counter} {count}\n")).collect()
    }
}
