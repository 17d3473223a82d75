//! How a chain of steps runs over one partition.

use std::{cell::RefCell, marker::PhantomData, rc::Rc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    apply::{Context, FunctionError, FunctionResult, Partition},
    typed::{Block, RowReader},
};

/// What a [`Dataset`](super::Dataset) does to make its elements. Only this crate implements it.
pub trait Steps: Copy + Send + Sync + 'static {
    /// The elements' type.
    type Item: 'static;

    #[doc(hidden)]
    const IS_STORED: bool = false;

    #[doc(hidden)]
    fn run(self, stage: Stage) -> FunctionResult<impl Iterator<Item = Self::Item> + 'static>;
}

/// Names a type in a step that is `Copy` whatever that type is.
pub(super) type Marker<T> = PhantomData<fn() -> T>;

/// What a step has that is not in its type.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub label: Option<String>,
    pub context: Option<Context>,
}

/// What the steps share in one task.
pub struct Stage {
    partition: Partition,
    notes: Vec<Note>,
    failure: Failure,
}

impl Stage {
    pub(super) fn new(partition: Partition, notes: Vec<Note>) -> (Stage, Failure) {
        let failure = Failure::default();
        (Stage { partition, notes, failure: failure.clone() }, failure)
    }
}

/// The stage's first error. Elements travel bare, so a step that fails leaves its error here and ends.
#[derive(Clone, Default)]
pub(super) struct Failure {
    first: Rc<RefCell<Option<FunctionError>>>,
    step: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("in {step}: {source}")]
struct StepError {
    step: String,
    source: FunctionError,
}

impl Failure {
    #[inline]
    pub fn catch<T>(&self, result: Result<T, impl Into<FunctionError>>) -> Option<T> {
        result.map_err(|error| self.record(error.into())).ok()
    }

    #[cold]
    fn record(&self, source: FunctionError) {
        self.first.borrow_mut().get_or_insert(match self.step.clone() {
            Some(step) => Box::new(StepError { step, source }),
            None => source,
        });
    }

    /// A step that sums up its input asks this, so that it never passes on the sum of a part.
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.first.borrow().is_none()
    }

    pub fn take(&self) -> Option<FunctionError> {
        self.first.take()
    }
}

/// One step: an iterator in, an iterator out.
pub(super) trait Adapter<T>: Copy + Send + Sync + 'static {
    type Context: DeserializeOwned;
    type Item: 'static;

    fn adapt(
        self,
        context: Self::Context,
        input: impl Iterator<Item = T> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = Self::Item> + 'static;
}

#[derive(Clone, Copy)]
pub(super) struct Then<S, A>(pub S, pub A);

impl<S: Steps, A: Adapter<S::Item>> Steps for Then<S, A> {
    type Item = A::Item;

    fn run(self, mut stage: Stage) -> FunctionResult<impl Iterator<Item = A::Item> + 'static> {
        let Note { label, context } = stage.notes.pop().unwrap_or_default();
        let context = context.map_or_else(|| Context::new(&()), Ok)?.decode()?;
        let failure = Failure { step: label, ..stage.failure.clone() };
        Ok(self.1.adapt(context, self.0.run(stage)?, failure))
    }
}

macro_rules! sources {
    ($($(#[$doc:meta])* $visibility:vis $name:ident;)*) => {$(
        $(#[$doc])*
        $visibility struct $name<T>(pub(super) Marker<T>);

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}
    )*};
}

sources! {
    /// The frame's rows are the elements.
    pub(super) FrameRows;
    /// The [`Steps`] of a dataset whose elements Spark holds, with no Rust step waiting to be applied.
    pub Stored;
}

impl<T: DeserializeOwned + 'static> Steps for FrameRows<T> {
    type Item = T;

    fn run(self, stage: Stage) -> FunctionResult<impl Iterator<Item = T> + 'static> {
        let (reader, failure) = (RowReader::new()?, stage.failure.clone());
        let batches = stage
            .partition
            .map_while(move |batch| failure.catch(batch.and_then(|batch| Ok(reader.rows(&batch)?))));
        Ok(batches.flatten().map_while(move |row| stage.failure.catch(row)))
    }
}

impl<T: DeserializeOwned + 'static> Steps for Stored<T> {
    type Item = T;

    const IS_STORED: bool = true;

    fn run(self, stage: Stage) -> FunctionResult<impl Iterator<Item = T> + 'static> {
        let failure = stage.failure.clone();
        let blocks = FrameRows::<Block>(PhantomData).run(stage)?;
        Ok(blocks.map_while(move |block| failure.catch(block.values())).flatten())
    }
}
