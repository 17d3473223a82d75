//! Gets a Rust function to where it will run.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::PoisonError,
};

use super::{
    builder::{FUNCTION_MODE_KEY, FunctionMode},
    job::Job,
    session::Spark,
};
use crate::{
    apply::{self, Code, Context, Function},
    error::{Error, IoContext, Result},
    jvm::{self, Handle, Object, Value},
};

const WORKER_KEY: &str = "spark.sparkbridge.worker.executables";
pub(super) const IN_SHARED_LIBRARY: &str =
    "this function is in a shared library, and workers can run only what is in the program's executable";
/// More than this is not sent with every task.
const MAX_INLINE_BYTES: usize = 256 << 10;

impl Spark {
    /// The shim's `RustFunction`, for plan nodes to call. `label` names it in plans and errors.
    ///
    /// Keep `function` and `job` until something in the shim holds the result's `resources`.
    pub(super) fn define(&self, label: String, function: &Function, job: Option<&Job>) -> Result<Object> {
        let runner = self.runner_for(function)?;
        let whole = Context::new(&Code::Inline(function.clone()))?;
        let write = |mut file: File, _: &Path| {
            file.write_all(whole.bytes()).doing(|| "write the function's context".to_owned())
        };
        let file = (whole.bytes().len() > MAX_INLINE_BYTES).then(|| self.ship(write)).transpose()?;
        let code = match &file {
            Some(file) => Context::new(&Code::Shipped(file.call("name", [])?.try_into()?))?,
            None => whole.clone(),
        };
        let handles = whole.attachments::<Handle>().chain(&file).map(|handle| Object::clone(handle));
        let isolated = function.package_job.is_some();
        let job = function.package_job.as_ref().or(job.map(|job| &job.bundle)).map(|job| Object::clone(job));
        let arguments = [
            label.into(),
            code.bytes().to_vec().into(),
            runner,
            job.into(),
            handles.collect(),
            isolated.into(),
        ];
        let defined: Object = self.call_in("Functions", "define", arguments)?.try_into()?;
        function.keep(file);
        Ok(defined)
    }

    /// How the shim is to reach a function: the id of the direct runner, or the program to start workers from.
    fn runner_for(&self, function: &Function) -> Result<Value> {
        let local = bool::try_from(self.session.call("isLocal", [])?)?;
        let shippable = function.is_in_executable();
        // Workers show at once what only works in this process, and contain an aborting panic.
        // Only ending a worker unloads a package.
        let cautious =
            shippable && (function.package_job.is_some() || cfg!(any(debug_assertions, panic = "abort")));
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
            return Err(Error::InvalidArgument(IN_SHARED_LIBRARY.to_owned()));
        }
        let separate = if local { Vec::new() } else { self.separate_workers()? };
        if !separate.is_empty() {
            let paths = separate.iter().map(|path| path.to_string_lossy().into_owned());
            return self.call_in("Functions", "shipWorkers", [paths.collect()]);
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

    pub(super) fn separate_workers(&self) -> Result<Vec<PathBuf>> {
        let setting = self.conf(WORKER_KEY)?.unwrap_or_default();
        Ok(setting.split(',').map(str::trim).filter(|path| !path.is_empty()).map(PathBuf::from).collect())
    }

    /// Ships private copies: Spark breaks if a file that it serves changes or goes.
    fn ship_program(&self) -> Result<Value> {
        let stage = |source: &Path| -> Result<Value> {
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
