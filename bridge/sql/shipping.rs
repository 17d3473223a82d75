//! Gets a Rust function to where it will run.

use std::{fs, sync::PoisonError};

use super::{
    builder::{FUNCTION_MODE_KEY, FunctionMode},
    job::Job,
    session::Spark,
};
use crate::{
    apply::{self, Function},
    error::{Error, IoContext, Result},
    jvm::{self, Object, Value},
};

impl Spark {
    /// The shim's `RustFunction`, for plan nodes to call. `label` names it in plans and errors.
    pub(super) fn define(&self, label: String, function: &Function, job: Option<&Job>) -> Result<Object> {
        let (runner, job) = (self.runner_for(function)?, job.map(Job::object));
        self.call_in("Functions", "define", [label.into(), function.to_bytes()?.into(), runner, job.into()])?
            .try_into()
    }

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
                jvm::shim(
                    "Functions",
                    "localProgram",
                    [apply::executable()?.to_string_lossy().as_ref().into()],
                )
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
        self.call_in("Functions", "shipProgram", [stage(&apply::executable()?)?, libraries])
    }
}
