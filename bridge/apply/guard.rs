//! The only place where the user's code runs, in a program and in a package alike.

use std::{
    cell::{Cell, RefCell},
    fmt::Write,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Once,
};

use arrow_array::RecordBatch;

use super::{
    partition::{FunctionResult, Input, Output, Partition},
    task::Task,
};
use crate::error::{Error, Result, panic_message};

/// A function at work on a partition. Its errors and panics come out as [`Error::Function`].
pub(super) struct Guarded {
    task: Task,
    input: Rc<RefCell<Input>>,
    output: Option<Output>,
}

impl Guarded {
    pub fn start(
        task: Task,
        partition: Partition,
        function: impl FnOnce(Partition) -> FunctionResult<Output>,
    ) -> Result<Guarded> {
        let mut guarded = Guarded { task, input: partition.input.clone(), output: None };
        guarded.output = Some(guarded.run(|_| function(partition))?);
        Ok(guarded)
    }

    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        self.run(|output| output.as_mut().and_then(Iterator::next).transpose())
    }

    fn run<T>(&mut self, work: impl FnOnce(&mut Option<Output>) -> FunctionResult<T>) -> Result<T> {
        let outcome = self.task.enter(|| contain(|| work(&mut self.output)));
        // A function that ignores a failed read must not pass for a success with fewer rows.
        if let Input::Failed(error) = &*self.input.borrow() {
            return Err(Error::Function(format!("its input cannot be read: {error}")));
        }
        outcome
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        let _ = self.run(|output| {
            *output = None;
            Ok(())
        });
        // In case the function kept its `Partition`.
        *self.input.borrow_mut() = Input::Ended;
    }
}

pub(super) fn contain<T>(work: impl FnOnce() -> FunctionResult<T>) -> Result<T> {
    record_panic_locations();
    // Describing the error is the user's code too.
    let work = AssertUnwindSafe(|| work().map_err(|error| describe(&*error)));
    let outcome = panic::catch_unwind(work).unwrap_or_else(|payload| {
        let location = PANIC_LOCATION.try_with(Cell::take).ok().flatten().unwrap_or_default();
        Err(format!("it panicked{location}: {}", panic_message(&*payload)))
    });
    outcome.map_err(Error::Function)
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
