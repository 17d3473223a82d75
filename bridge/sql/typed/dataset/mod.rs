//! Distributed collections of Rust values.
//!
//! A dataset is a frame and the steps that are still to be applied to it. The steps are a type with no size,
//! as an iterator's adapters are a type, so they compile into one function and become one plan node.

mod actions;
mod adapters;
mod combine;
mod lines;
mod reduce;
mod sources;
mod steps;
mod transform;

use std::{any::type_name, fmt, iter, panic::Location};

use arrow::datatypes::Schema;
use serde::{Serialize, de::DeserializeOwned};

pub use adapters::Elements;
use adapters::Encode;
use steps::{Adapter, Note, Stage, Then};
pub use steps::{Steps, Stored};

use crate::{
    apply::{Context, Function},
    error::{Error, Result},
    sql::{DataFrame, IntoSchema, Job},
    transfer,
    typed::RowWriter,
};

/// A lazy, distributed collection of `S::Item`, as Spark's RDD is. Nothing runs until an action.
///
/// In a signature, write `Dataset<impl Steps<Item = T>>`, or `Dataset<Stored<T>>` after [`stored`](Self::stored).
/// Its functions are `fn`s or closures that capture nothing; the `_with` forms send a value along.
#[derive(Clone)]
#[must_use = "a dataset does nothing until an action, such as `collect`"]
pub struct Dataset<S> {
    frame: DataFrame,
    steps: S,
    /// One for each step, first to last.
    notes: Vec<Note>,
}

impl<S: Steps> Dataset<S> {
    fn new(frame: DataFrame, source: S) -> Dataset<S> {
        Dataset { frame, steps: source, notes: Vec::new() }
    }

    /// The same elements. The functions that are applied to them from here on run in `job`.
    ///
    /// Adjacent steps share one job, so call [`stored`](Self::stored) between the steps of two jobs.
    pub fn in_job(&self, job: &Job) -> Result<Dataset<S>> {
        if let (Some(_), Some(step)) = (&self.frame.job, self.labels().last()) {
            return Err(Error::InvalidArgument(format!(
                "{step} already runs in a job, which the next steps would share; call `stored()` before `in_job`"
            )));
        }
        Ok(Dataset { frame: self.frame.in_job(job), ..self.clone() })
    }

    /// A frame of the elements, with the columns of [`schema_of`](crate::schema_of).
    #[track_caller]
    pub fn to_dataframe(&self) -> Result<DataFrame>
    where
        S::Item: Serialize + DeserializeOwned,
    {
        self.rows("to_dataframe", None)
    }

    /// A frame of the elements, by the rules of
    /// [`create_dataframe_with_schema`](crate::Spark::create_dataframe_with_schema).
    #[track_caller]
    pub fn to_dataframe_with_schema(&self, schema: impl IntoSchema) -> Result<DataFrame>
    where
        S::Item: Serialize + DeserializeOwned,
    {
        self.rows("to_dataframe", Some(&*schema.into_schema(self.frame.spark())?))
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().filter_map(|note| note.label.as_deref())
    }

    /// Adds one of this module's own steps.
    fn then<A: Adapter<S::Item>>(&self, adapter: A) -> Dataset<Then<S, A>> {
        let notes = self.notes.iter().cloned().chain([Note::default()]).collect();
        Dataset { frame: self.frame.clone(), steps: Then(self.steps, adapter), notes }
    }

    /// Adds a step that calls the user's function, which plans and errors will name.
    #[track_caller]
    fn step<A: Adapter<S::Item>>(
        &self,
        name: &str,
        context: Option<Context>,
        adapter: A,
    ) -> Dataset<Then<S, A>> {
        const {
            assert!(
                size_of::<A>() == 0,
                "a function that runs on executors cannot capture variables or be a function pointer. Pass its state \
                 as a context: dataset.map_with(&state, |state, element| ...), or another `_with` form"
            );
        }
        let mut longer = self.then(adapter);
        longer.notes[self.notes.len()] =
            Note { label: Some(format!("{name} at {}", Location::caller())), context };
        longer
    }

    /// A frame of the elements in blocks.
    #[track_caller]
    fn blocks(&self, action: &str) -> Result<DataFrame>
    where
        S::Item: Serialize,
    {
        if S::IS_STORED { Ok(self.frame.clone()) } else { self.then(Encode).rows(action, None) }
    }

    /// Makes the plan node that runs all the steps.
    #[track_caller]
    fn rows(&self, action: &str, schema: Option<&Schema>) -> Result<DataFrame>
    where
        S::Item: Serialize + DeserializeOwned,
    {
        let (steps, schema) = (self.steps, RowWriter::new::<S::Item>(schema)?.schema());
        let context = (self.notes.clone(), transfer::schema_to_json(&schema)?);
        let function = Function::new(&context, move |(notes, schema): (_, String), partition| {
            let writer = RowWriter::new::<S::Item>(Some(&*transfer::schema_from_json(&schema)?))?;
            let (stage, failure) = Stage::new(partition, notes);
            let mut batches = writer.batches(steps.run(stage)?);
            Ok(iter::from_fn(move || {
                let batch = batches.next();
                failure.take().map(Err).or(batch.map(|batch| Ok(batch?)))
            }))
        })?;
        let kind: Vec<_> = self.labels().chain([action]).collect();
        self.frame.add_step(&kind.join(", then "), schema, function)
    }
}

impl<S: Steps> fmt::Debug for Dataset<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps: Vec<_> = self.labels().collect();
        f.debug_struct("Dataset").field("of", &type_name::<S::Item>()).field("steps", &steps).finish()
    }
}
