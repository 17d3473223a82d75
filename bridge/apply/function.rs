//! A user's function, in the form in which it travels to executors.

use std::{
    fs, io,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    address::Address,
    handles::Context,
    partition::{FunctionResult, IntoBatch, Output, Partition},
    task::Task,
};
use crate::{error::Result, jvm::Handle};

/// A user's function with its context.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Function {
    /// Compiled once per user function, with that function inlined.
    trampoline: Address<(Context, Partition), FunctionResult<Output>>,
    context: Context,
    /// The job that holds the library, if this calls into one. It runs in that job, on workers that serve no other.
    #[serde(skip)]
    pub package_job: Option<Arc<Handle>>,
    #[serde(skip)]
    shipped_copies: Arc<Mutex<Vec<Handle>>>,
}

impl Function {
    /// `wrapper` captures only the user's function, so it has no size if that has none.
    pub fn new<C, F, I>(context: &C, wrapper: F) -> Result<Function>
    where
        C: Serialize + DeserializeOwned,
        F: Fn(C, Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        let trampoline = move |(context, partition): (Context, Partition)| -> FunctionResult<Output> {
            let value = context.decode()?;
            drop(context);
            Ok(Box::new(wrapper(value, partition)?.into_iter().map(IntoBatch::into_batch)))
        };
        Ok(Function {
            trampoline: Address::of(trampoline),
            context: Context::new(context)?,
            package_job: None,
            shipped_copies: Arc::default(),
        })
    }

    /// Holds the file that a large function was shipped in.
    pub fn keep(&self, file: Option<Handle>) {
        self.shipped_copies.lock().unwrap_or_else(PoisonError::into_inner).extend(file);
    }

    /// Whether a copy of this program's executable contains the function. One in a shared library is not there.
    pub fn is_in_executable(&self) -> bool {
        self.trampoline.is_in_executable()
    }
}

/// What the shim carries, encoded.
#[derive(Serialize, Deserialize)]
pub(crate) enum Code {
    Inline(Function),
    /// The name of a shipped file that holds the code.
    Shipped(String),
}

impl Code {
    /// # Safety
    /// `code` must have been encoded by the driver, for this process to run.
    pub(super) unsafe fn call(code: &[u8], partition: Partition) -> FunctionResult<Output> {
        let function = load(code)?;
        // SAFETY: the caller promises it.
        let trampoline = unsafe { function.trampoline.resolve() }?;
        trampoline((function.context, partition))
    }
}

fn load(code: &[u8]) -> FunctionResult<Function> {
    match rmp_serde::from_slice(code)? {
        Code::Inline(function) => Ok(function),
        Code::Shipped(name) => {
            let unreadable = |error: io::Error| format!("its context cannot be read: {error}");
            load(&fs::read(Task::current()?.shipped_file(&name)).map_err(unreadable)?)
        }
    }
}
