//! Adds Rust functions to a frame's plan.

use std::{fs, panic::Location, sync::PoisonError};

use arrow::array::RecordBatch;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    builder::{FUNCTION_MODE_KEY, FunctionMode},
    dataframe::DataFrame,
    session::Spark,
    sources::IntoSchema,
};
use crate::{
    apply::{self, Function, FunctionResult, IntoBatch, Partition, Spec},
    error::{Error, IoContext, Result},
    jvm::Value,
    transfer,
};

impl DataFrame {
    /// Applies `function` to each batch, on the executors.
    ///
    /// `function` is a `fn` or a closure that captures nothing. It may return any number of rows. Its
    /// columns are matched to `schema` by name, and must have the declared types.
    #[track_caller]
    pub fn map_batches<F>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        self.map_batches_with(schema, &(), move |(), batch| function(batch))
    }

    /// Like [`map_batches`](Self::map_batches), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn map_batches_with<C, F>(
        &self,
        schema: impl IntoSchema,
        context: &C,
        function: F,
    ) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch) -> FunctionResult + Copy + Send + Sync + 'static,
    {
        let each_batch =
            move |context, partition: Partition| Ok(partition.map(move |batch| function(&context, batch?)));
        self.add_step("map_batches", schema, Function::new(context, each_batch)?)
    }

    /// Applies `function` to each partition, on the executors: an iterator of batches in, an iterator out.
    ///
    /// It is called for empty partitions too. The rules of [`map_batches`](Self::map_batches) apply.
    #[track_caller]
    pub fn dapply<F, I>(&self, schema: impl IntoSchema, function: F) -> Result<DataFrame>
    where
        F: Fn(Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        self.dapply_with(schema, &(), move |(), partition| function(partition))
    }

    /// Like [`dapply`](Self::dapply), with a value of which each task gets its own copy.
    #[track_caller]
    pub fn dapply_with<C, F, I>(&self, schema: impl IntoSchema, context: &C, function: F) -> Result<DataFrame>
    where
        C: Serialize + DeserializeOwned,
        F: Fn(C, Partition) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
    {
        self.add_step("dapply", schema, Function::new(context, function)?)
    }

    #[track_caller]
    fn add_step(&self, kind: &str, schema: impl IntoSchema, function: Function) -> Result<DataFrame> {
        let label = format!("{kind} at {}", Location::caller());
        let runner = self.spark.runner_for(&function)?;
        let input_schema = transfer::schema_to_json(&*self.schema()?)?;
        let output_schema = transfer::schema_to_json(&*schema.into_schema(&self.spark)?)?;
        let spec = Spec { function, input_schema, output_schema };
        let job = self.job.as_ref().map(|job| job.object());
        self.derive(
            "rustStep",
            [label.into(), spec.to_bytes()?.into(), spec.output_schema.into(), runner, job.into()],
        )
    }
}

impl Spark {
    /// How the shim is to reach a function: the id of the direct runner, or the program to start workers from.
    fn runner_for(&self, function: &Function) -> Result<Value> {
        let local = bool::try_from(self.session.call("isLocal", [])?)?;
        let shippable = function.is_in_executable();
        // Workers show at once what only works in this process, and contain an aborting panic.
        let cautious = shippable && cfg!(any(debug_assertions, panic = "abort"));
        let mode = match self.conf(FUNCTION_MODE_KEY)?.map(|mode| mode.to_lowercase()).as_deref() {
            Some("direct") => FunctionMode::Direct,
            Some("worker") => FunctionMode::Worker,
            None if cautious => FunctionMode::Worker,
            None => FunctionMode::Direct,
            Some(other) => {
                return Err(Error::InvalidArgument(format!(
                    "{FUNCTION_MODE_KEY} must be direct or worker, not {other}"
                )));
            }
        };
        if local && mode == FunctionMode::Direct {
            return Ok(apply::direct_runner());
        }
        if !shippable {
            let reason = "this function is in a shared library, and workers can run only what is in the program's executable";
            return Err(Error::InvalidArgument(reason.to_owned()));
        }
        let mut program = self.program.lock().unwrap_or_else(PoisonError::into_inner);
        if program.is_none() {
            let described = if local {
                self.session.call("localProgram", [apply::executable()?.to_string_lossy().as_ref().into()])
            } else {
                self.ship_program()
            };
            *program = Some(described?.try_into()?);
        }
        Ok(program.clone().into())
    }

    /// Ships private copies: Spark breaks if a file that it serves changes or goes.
    fn ship_program(&self) -> Result<Value> {
        let stage = |source: &std::path::Path| -> Result<Value> {
            let copy = self.staging_path()?;
            fs::copy(source, &copy).doing(|| format!("copy {} for the executors", source.display()))?;
            Ok(copy.into())
        };
        let libraries =
            apply::shared_libraries()?.into_iter().map(|(name, path)| Ok([name.into(), stage(&path)?]));
        let libraries = libraries.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        self.session.call("shipProgram", [stage(&apply::executable()?)?, libraries])
    }
}
