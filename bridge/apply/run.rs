//! One function over one partition. Direct calls and workers share this, so they behave alike.

use std::{
    cell::{Cell, RefCell},
    fmt::Write,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Once,
    vec,
};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use serde::Deserialize;

use super::{
    function::{Function, FunctionResult, Input, Output, Partition},
    task::Task,
};
use crate::{
    error::{Error, Result, panic_message},
    transfer::{Decoder, Layout, conformed_slices, schema_from_json},
};

/// The columns that a function is given and must return. The shim sends them with the task.
#[derive(Deserialize)]
struct Signature {
    input: String,
    output: String,
}

pub(super) struct Run {
    task: Task,
    input: Rc<RefCell<Input>>,
    output: Option<Output>,
    output_schema: SchemaRef,
    slices: vec::IntoIter<(RecordBatch, Layout)>,
}

impl Run {
    /// # Safety
    /// `code` must hold a function that [`Function::call`] may be called on.
    pub unsafe fn start(
        code: &[u8],
        task: &[u8],
        mut pull: impl FnMut(&Decoder) -> Result<Option<RecordBatch>> + 'static,
    ) -> Result<Run> {
        let function: Function = rmp_serde::from_slice(code).map_err(Error::internal)?;
        let signature: Signature = serde_json::from_slice(task).map_err(Error::internal)?;
        let decoder = Decoder::new(schema_from_json(&signature.input)?);
        let schema = decoder.schema().clone();
        let input = Rc::new(RefCell::new(Input::Open(Box::new(move || pull(&decoder)))));
        let partition = Partition { schema, input: input.clone() };
        let (task, output_schema) = (Task::from_json(task)?, schema_from_json(&signature.output)?);
        let mut run = Run { task, input, output: None, output_schema, slices: Vec::new().into_iter() };
        // SAFETY: the caller promises it.
        run.output = Some(run.guarded(|_| unsafe { function.call(partition) })?);
        Ok(run)
    }

    /// The next piece of output. A layout keeps its buffers alive.
    pub fn next(&mut self) -> Result<Option<Layout>> {
        loop {
            if let Some((_, layout)) = self.slices.next() {
                return Ok(Some(layout));
            }
            let Some(batch) = self.guarded(|output| output.as_mut().and_then(Iterator::next).transpose())?
            else {
                return Ok(None);
            };
            let unfit =
                |error| Error::Function(format!("its result does not fit the declared schema: {error}"));
            self.slices = conformed_slices(&batch, &self.output_schema).map_err(unfit)?.into_iter();
        }
    }

    /// The only place where the user's code runs.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Option<Output>) -> FunctionResult<T>) -> Result<T> {
        record_panic_locations();
        // Describing the error is the user's code too.
        let work = AssertUnwindSafe(|| work(&mut self.output).map_err(|error| describe(&*error)));
        let outcome = self.task.enter(|| panic::catch_unwind(work)).unwrap_or_else(|payload| {
            let location = PANIC_LOCATION.try_with(Cell::take).ok().flatten().unwrap_or_default();
            Err(format!("it panicked{location}: {}", panic_message(&*payload)))
        });
        // A function that ignores a failed read must not pass for a success with fewer rows.
        if let Input::Failed(error) = &*self.input.borrow() {
            return Err(Error::Function(format!("its input cannot be read: {error}")));
        }
        outcome.map_err(Error::Function)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.guarded(|output| {
            *output = None;
            Ok(())
        });
        // In case the function kept its `Partition`.
        *self.input.borrow_mut() = Input::Ended;
    }
}

fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            let _ = write!(text, ": {cause}");
        }
    }
    text
}

thread_local! {
    static PANIC_LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Only a hook sees where a panic happened. The program's own hook still runs.
fn record_panic_locations() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let _ = PANIC_LOCATION
                .try_with(|location| location.set(panic.location().map(|at| format!(" at {at}"))));
            previous(panic);
        }));
    });
}
