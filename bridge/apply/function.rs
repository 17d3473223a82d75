//! What a user's function looks like, and how it is named to another copy of the same program.

use std::{cell::RefCell, fmt, mem, rc::Rc};

use arrow::{array::RecordBatch, datatypes::SchemaRef};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::program;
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

/// Compiled once per user function, with that function inlined. Its address is the function's name.
type Trampoline = fn(context: &[u8], Partition) -> FunctionResult<Output>;

/// A user's function with its context.
#[derive(Serialize, Deserialize)]
pub(crate) struct Function {
    /// From [`anchor`] to the trampoline.
    offset: isize,
    #[serde(with = "serde_bytes")]
    context: Vec<u8>,
}

impl Function {
    /// `wrapper` captures only the user's function, so it has no size if that has none.
    pub fn new<C, F, I>(context: &C, _wrapper: F) -> Result<Function>
    where
        C: Serialize + DeserializeOwned,
        F: Fn(C, Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        const {
            assert!(
                size_of::<F>() == 0,
                "a function that runs on executors cannot capture variables or be a function pointer. Pass its state \
                 as a context: df.map_batches_with(schema, &state, |state, batch| ...), or dapply_with"
            );
        }
        let unusable = |error: &dyn fmt::Display| {
            Error::InvalidArgument(format!("the function's context cannot be sent: {error}"))
        };
        let context = rmp_serde::to_vec_named(context).map_err(|error| unusable(&error))?;
        let trampoline: Trampoline = trampoline::<C, F, I>;
        Ok(Function { offset: (trampoline as usize).wrapping_sub(anchor()) as isize, context })
    }

    /// The form in which the shim carries it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        rmp_serde::to_vec(self).map_err(Error::internal)
    }

    /// Whether a copy of this program's executable contains the function. One in a shared library is not there.
    pub fn is_in_executable(&self) -> bool {
        program::is_in_executable(anchor()) && program::is_in_executable(self.address())
    }

    fn address(&self) -> usize {
        anchor().wrapping_add_signed(self.offset)
    }

    /// # Safety
    /// `self` must have been made by [`Function::new`] in this process, or in another that runs the same
    /// executable and found the function [in it](Self::is_in_executable).
    pub(super) unsafe fn call(&self, partition: Partition) -> FunctionResult<Output> {
        let address: *const () = std::ptr::with_exposed_provenance(self.address());
        // SAFETY: an executable is loaded whole, so by the caller's promise this is the trampoline's address.
        let trampoline = unsafe { mem::transmute::<*const (), Trampoline>(address) };
        trampoline(&self.context, partition)
    }
}

/// A static has exactly one address, where a function may have several.
fn anchor() -> usize {
    (&raw const super::entry::ENTRY).addr()
}

fn trampoline<C, F, I>(context: &[u8], partition: Partition) -> FunctionResult<Output>
where
    C: DeserializeOwned,
    F: Fn(C, Partition) -> FunctionResult<I> + Copy,
    I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
{
    // SAFETY: `Function::new` was given an `F` and checked that it has no size. It is `Copy`, so this is
    // one more copy of that value.
    let function: F = unsafe { mem::zeroed() };
    let context = rmp_serde::from_slice(context)
        .map_err(|error| format!("its context cannot be read back: {error}"))?;
    Ok(Box::new(function(context, partition)?.into_iter().map(IntoBatch::into_batch)))
}
