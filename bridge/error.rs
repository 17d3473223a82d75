//! Every way a call can fail.

use std::{fmt, io, sync::Arc};

use arrow_schema::ArrowError;

/// The result of a sparkbridge call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Spark or the JVM raised an exception.
    #[error(transparent)]
    Spark(Box<SparkError>),

    /// A Rust function returned an error, panicked, returned the wrong columns or lost its worker.
    #[error("{0}")]
    Function(String),

    /// A value or type cannot cross the bridge unchanged.
    #[error("column `{column}`: {reason}")]
    Conversion {
        /// The column, followed by the path to the nested field if there is one.
        column: String,
        /// What is wrong, and the way out.
        reason: String,
    },

    /// A batch does not have the columns that were declared for it.
    #[error("{reason}\n  expected: {expected}\n  found:    {found}")]
    SchemaMismatch {
        /// The first difference.
        reason: String,
        /// The declared columns.
        expected: String,
        /// The batch's columns.
        found: String,
    },

    /// `collect` reached its memory limit.
    #[error(
        "the result passes collect's limit of {} MiB; read it with `stream()`, or raise \
         spark.sparkbridge.collect.maxBytes",
        limit >> 20
    )]
    ResultTooLarge {
        /// The limit in bytes.
        limit: u64,
    },

    /// A job's package cannot be shipped or unpacked.
    #[error("{0}")]
    Package(String),

    /// A job that was run or submitted ended with a status other than zero.
    #[error("the application ended with status {code}{}{cause}", if cause.is_empty() { "" } else { "\n" })]
    Application {
        /// Its exit status.
        code: i32,
        /// Its last exception, traceback or panic, or else the end of its output.
        cause: String,
    },

    /// Spark or Java cannot be found, installed or started as asked.
    #[error("{0}")]
    Launch(String),

    /// The Hive metastore cannot be reached, or another process has it open. Trying again later may work.
    #[error("{0}")]
    Metastore(String),

    /// The session that this value belongs to has stopped.
    #[error(
        "the Spark session has stopped; connect again and rebuild the frame{}",
        cause.as_ref().map(|cause| format!("\n{cause}")).unwrap_or_default()
    )]
    SessionStopped {
        /// What YARN or the standalone master said, if it ended the application.
        cause: Option<String>,
    },

    /// An [`Action`](crate::Action) was cancelled through its handle.
    #[error("the action was cancelled")]
    Cancelled,

    /// An [`Action`](crate::Action) ran past its deadline, and was cancelled.
    #[error("the action was cancelled at its deadline")]
    TimedOut,

    /// An argument cannot be used.
    #[error("{0}")]
    InvalidArgument(String),

    /// An Arrow reader or kernel failed.
    #[error(transparent)]
    Arrow(Arc<ArrowError>),

    /// A file or process operation failed.
    #[error("{message}")]
    Io {
        /// The operating system's category.
        kind: io::ErrorKind,
        /// What was being done, and the system's message.
        message: String,
    },

    /// A fault in sparkbridge itself.
    #[error("internal error in sparkbridge: {0}")]
    Internal(String),
}

impl Error {
    /// Spark's error class, such as `TABLE_OR_VIEW_NOT_FOUND`, if Spark gave one.
    pub fn error_class(&self) -> Option<&str> {
        self.as_spark()?.error_class()
    }

    /// The exception's details, if this error came from Spark.
    pub fn as_spark(&self) -> Option<&SparkError> {
        match self {
            Error::Spark(error) => Some(error),
            _ => None,
        }
    }

    pub(crate) fn conversion(column: &str, reason: impl fmt::Display) -> Self {
        Error::Conversion { column: column.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn internal(fault: impl fmt::Display) -> Self {
        Error::Internal(fault.to_string())
    }
}

impl From<ArrowError> for Error {
    /// Recovers the error that a `BatchStream` wrapped.
    fn from(error: ArrowError) -> Error {
        let wrapped = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<Error>());
        wrapped.cloned().unwrap_or_else(|| Error::Arrow(Arc::new(error)))
    }
}

/// A JVM exception. Its [`source`](std::error::Error::source) is the exception that caused it.
#[derive(Clone, thiserror::Error)]
#[error("{message}")]
pub struct SparkError {
    pub(crate) java_class: String,
    pub(crate) message: String,
    pub(crate) error_class: Option<String>,
    pub(crate) sql_state: Option<String>,
    pub(crate) stack: String,
    #[source]
    pub(crate) cause: Option<Box<SparkError>>,
}

impl SparkError {
    /// Spark's error class: this exception's, or else that of the nearest cause that has one.
    pub fn error_class(&self) -> Option<&str> {
        self.chain().find_map(|error| error.error_class.as_deref())
    }

    /// The five-character SQLSTATE: this exception's, or else that of the nearest cause that has one.
    pub fn sql_state(&self) -> Option<&str> {
        self.chain().find_map(|error| error.sql_state.as_deref())
    }

    /// The message, without stack frames.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The exception's class, such as `org.apache.spark.sql.AnalysisException`.
    pub fn java_class(&self) -> &str {
        &self.java_class
    }

    /// This exception, then each of its causes.
    pub fn chain(&self) -> impl Iterator<Item = &SparkError> {
        std::iter::successors(Some(self), |error| error.cause.as_deref())
    }

    /// The JVM's stack trace for this exception and its causes.
    pub fn jvm_stack(&self) -> String {
        let traces =
            self.chain().map(|error| format!("{}: {}\n{}", error.java_class, error.message, error.stack));
        traces.collect::<Vec<_>>().join("Caused by: ")
    }
}

// Leaves out the stack: this is what `main` prints when it returns the error.
impl fmt::Debug for SparkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparkError")
            .field("java_class", &self.java_class)
            .field("error_class", &self.error_class)
            .field("sql_state", &self.sql_state)
            .field("message", &self.message)
            .field("cause", &self.cause)
            .finish()
    }
}

/// Says what was being done when an I/O call failed.
pub(crate) trait IoContext<T> {
    fn doing(self, action: impl FnOnce() -> String) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| Error::Io {
            kind: error.kind(),
            message: format!("cannot {}: {error}", action()),
        })
    }
}

/// The text that a panic was raised with.
pub(crate) fn panic_message(payload: &(dyn std::any::Any + Send)) -> &str {
    let literal = payload.downcast_ref::<&str>().copied();
    literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str)).unwrap_or("(no message)")
}
