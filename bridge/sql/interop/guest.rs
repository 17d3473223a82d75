//! Runs an unedited job inside this session.

use super::{
    application::{Application, Kind},
    failure,
};
use crate::{
    error::{Error, Result},
    jvm::{self, Arguments, Value},
    sql::{Spark, options::path_text},
};

/// How a job that was [run](Spark::run) in the session ended.
#[derive(Debug, Clone)]
#[must_use = "the job may have failed; call `check`"]
pub struct RunStatus {
    code: i32,
    cause: Option<Error>,
}

impl RunStatus {
    /// The status that the job's own process would have had: what it passed to `exit`, or 1 after an exception.
    pub fn code(&self) -> i32 {
        self.code
    }

    /// Whether the status is zero.
    pub fn success(&self) -> bool {
        self.code == 0
    }

    /// The job's exception, or else [`Error::Application`] with the end of a script's output, unless it succeeded.
    pub fn check(self) -> Result<()> {
        self.cause.map_or(Ok(()), Err)
    }
}

impl Spark {
    /// Runs an existing job in this session, and waits for it.
    ///
    /// The job's `getOrCreate` finds this session, with its views, cache, catalog and registered functions.
    /// Its `stop` does nothing, and its `exit` ends only the job. What it prints goes to standard error.
    pub fn run(&self, job: Application) -> Result<RunStatus> {
        job.check_files()?;
        let (file, arguments) = (path_text(&job.file)?, job.arguments.into_iter().map(Value::from));
        let ended = match job.kind {
            Kind::Jar => {
                self.call_in("GuestJob", "runMain", [file, job.main_class.into(), arguments.collect()])
            }
            Kind::Python => {
                let python = job.python.as_deref().map_or(Ok(Value::Null), path_text)?;
                let py_files = job.py_files.iter().map(|file| path_text(file)).collect::<Result<_>>()?;
                let command = [file].into_iter().chain(arguments).collect();
                self.call_in(
                    "PythonGuest",
                    "run",
                    [python, include_str!("attach.py").into(), py_files, command],
                )
            }
            Kind::Program => Err(Error::InvalidArgument(
                "a program has a session of its own; submit it from a builder".to_owned(),
            )),
        };
        let mut ended = Arguments::try_from(ended?)?;
        let code = ended.take::<i64>()? as i32;
        let cause = match (ended.take_value(), ended.take::<Option<String>>()?) {
            (Value::Null, output) => (code != 0).then(|| failure(code, &output.unwrap_or_default())),
            (exception, _) => Some(jvm::to_error(exception)?),
        };
        Ok(RunStatus { code, cause })
    }
}
