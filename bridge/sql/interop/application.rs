//! Describes an existing program.

use std::path::PathBuf;

use crate::{
    apply::is_url,
    error::{Error, Result},
};

/// A jar, a PySpark script or a sparkbridge program, to [run](crate::Spark::run) in a session or
/// [submit](crate::SparkBuilder::submit) by itself.
#[derive(Debug, Clone)]
#[must_use]
pub struct Application {
    pub(crate) kind: Kind,
    pub(crate) file: PathBuf,
    pub(crate) main_class: Option<String>,
    pub(crate) python: Option<PathBuf>,
    pub(crate) py_files: Vec<PathBuf>,
    pub(crate) arguments: Vec<String>,
    pub(crate) keep: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Jar,
    Python,
    Program,
}

impl Application {
    /// The `main` of a jar's `Main-Class`, or of [`main_class`](Self::main_class).
    pub fn jar(jar: impl Into<PathBuf>) -> Application {
        Application::new(Kind::Jar, jar.into())
    }

    /// A PySpark script. It uses the PySpark that comes with Spark.
    pub fn python(script: impl Into<PathBuf>) -> Application {
        Application::new(Kind::Python, script.into())
    }

    /// An executable that uses sparkbridge. It can only be submitted.
    pub fn program(executable: impl Into<PathBuf>) -> Application {
        Application::new(Kind::Program, executable.into())
    }

    fn new(kind: Kind, file: PathBuf) -> Application {
        Application {
            kind,
            file,
            main_class: None,
            python: None,
            py_files: Vec::new(),
            arguments: Vec::new(),
            keep: false,
        }
    }

    /// The class whose `main` runs.
    pub fn main_class(self, name: &str) -> Application {
        Application { main_class: Some(name.to_owned()), ..self }
    }

    /// Adds to its command-line arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Application {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// The Python for the script and its functions. The default is spark-submit's: `PYSPARK_PYTHON` or `python3`.
    pub fn interpreter(self, python: impl Into<PathBuf>) -> Application {
        Application { python: Some(python.into()), ..self }
    }

    /// Adds `.py` and `.zip` files that the script and its functions import.
    pub fn py_files(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Application {
        self.py_files.extend(files.into_iter().map(Into::into));
        self
    }

    /// Keeps a submitted application's record, output and results until [`clean`](crate::Submitted::clean).
    pub fn keep_files(self) -> Application {
        Application { keep: true, ..self }
    }

    /// Refuses a local file that is not there. URLs are left to Spark.
    pub(crate) fn check_files(&self) -> Result<()> {
        let is_missing = |file: &&PathBuf| !file.exists() && !is_url(&file.to_string_lossy());
        match [&self.file].into_iter().chain(&self.py_files).find(is_missing) {
            Some(file) => Err(Error::InvalidArgument(format!("there is no file {}", file.display()))),
            None => Ok(()),
        }
    }
}
