//! What a user's function takes and returns.

use std::{cell::RefCell, fmt, rc::Rc};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use crate::error::{Error, Result};

/// Any error at all, so that `?` works in a function on Arrow's errors and the user's own.
pub type FunctionError = Box<dyn std::error::Error + Send + Sync>;

/// What a function that runs on executors returns.
pub type FunctionResult<T = RecordBatch> = Result<T, FunctionError>;

/// An item of the iterator that a `dapply` function returns: a batch, or a [`FunctionResult`] of one.
pub trait IntoBatch: 'static {
    /// The batch, or the error that fails the task.
    fn into_batch(self) -> FunctionResult;
}

impl IntoBatch for RecordBatch {
    fn into_batch(self) -> FunctionResult {
        Ok(self)
    }
}

impl IntoBatch for FunctionResult {
    fn into_batch(self) -> FunctionResult {
        self
    }
}

/// One partition's batches, read from Spark as they are asked for.
///
/// After an error item it ends, and the task fails whatever the function does with the error.
pub struct Partition {
    pub(super) schema: SchemaRef,
    pub(super) input: Rc<RefCell<Input>>,
}

pub(super) type Pull = Box<dyn FnMut() -> Result<Option<RecordBatch>>>;

pub(super) enum Input {
    Open(Pull),
    Ended,
    Failed(Error),
}

impl Partition {
    pub(super) fn new(schema: SchemaRef, pull: Pull) -> Partition {
        Partition { schema, input: Rc::new(RefCell::new(Input::Open(pull))) }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Iterator for Partition {
    type Item = FunctionResult;

    fn next(&mut self) -> Option<FunctionResult> {
        let mut input = self.input.borrow_mut();
        let Input::Open(pull) = &mut *input else { return None };
        let next = pull();
        match &next {
            Ok(Some(_)) => {}
            Ok(None) => *input = Input::Ended,
            Err(error) => *input = Input::Failed(error.clone()),
        }
        next.map_err(Into::into).transpose()
    }
}

impl fmt::Debug for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Partition").field("schema", &self.schema).finish_non_exhaustive()
    }
}

pub(super) type Output = Box<dyn Iterator<Item = FunctionResult>>;
