//! Starts streaming queries.

use std::{
    fmt,
    panic::{self, AssertUnwindSafe, Location},
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use super::query::StreamingQuery;
use crate::{
    apply::FunctionResult,
    error::{Error, Result, panic_message},
    jvm::{Arguments, Callback, Registration, Value},
    sql::{
        DataFrame, Job, Spark, lossless_text,
        options::{Options, path_text},
    },
};

/// Which rows of the result each batch gives the sink.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OutputMode {
    /// The new rows that can no longer change.
    #[default]
    Append,
    /// The rows that changed.
    Update,
    /// All the rows of an aggregate.
    Complete,
}

/// When batches run. By default each starts as soon as the last has ended and there is new data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// At this interval.
    ProcessingTime(Duration),
    /// Until the data that was there at the start is done. Then the query ends.
    AvailableNow,
    /// No batches: Spark's continuous mode for map-like queries, with a checkpoint at this interval.
    Continuous(Duration),
}

/// Describes a streaming query, made by [`DataFrame::write_stream`].
#[derive(Clone)]
#[must_use]
pub struct DataStreamWriter {
    frame: DataFrame,
    format: Option<String>,
    mode: OutputMode,
    trigger: Trigger,
    options: Options,
    checkpoint: Option<std::path::PathBuf>,
    partition_columns: Vec<String>,
}

impl DataFrame {
    /// Starts describing a query over this streaming frame.
    pub fn write_stream(&self) -> DataStreamWriter {
        DataStreamWriter {
            frame: self.clone(),
            format: None,
            mode: OutputMode::default(),
            trigger: Trigger::ProcessingTime(Duration::ZERO),
            options: Options::default(),
            checkpoint: None,
            partition_columns: Vec::new(),
        }
    }
}

impl DataStreamWriter {
    /// The sink for [`start`](Self::start), [`start_at`](Self::start_at) and [`to_table`](Self::to_table),
    /// with exactly Spark's own defaults.
    pub fn format(self, format: &str) -> Self {
        DataStreamWriter { format: Some(format.to_owned()), ..self }
    }

    /// Which rows each batch gives the sink. The default is [`OutputMode::Append`].
    pub fn output_mode(self, mode: OutputMode) -> Self {
        DataStreamWriter { mode, ..self }
    }

    /// When batches run.
    pub fn trigger(self, trigger: Trigger) -> Self {
        DataStreamWriter { trigger, ..self }
    }

    /// Names the query, and the view that the `memory` sink fills.
    pub fn query_name(self, name: &str) -> Self {
        self.option("queryName", name)
    }

    /// Keeps the query's offsets and state in `directory`, and goes on from them if they are there.
    pub fn checkpoint_location(self, directory: impl AsRef<Path>) -> Self {
        DataStreamWriter { checkpoint: Some(directory.as_ref().to_owned()), ..self }
    }

    /// Sets one of the sink's options.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.set(name, value);
        self
    }

    /// Sets several options.
    pub fn options(self, options: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>) -> Self {
        options.into_iter().fold(self, |writer, (name, value)| writer.option(name.as_ref(), value))
    }

    /// Writes a subdirectory for each value of these columns.
    pub fn partition_by(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        DataStreamWriter { partition_columns: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Starts writing to a sink that takes no path, such as `memory` or `kafka`.
    pub fn start(self) -> Result<StreamingQuery> {
        self.start_into("sink", Value::Null)
    }

    /// Starts writing to a path.
    pub fn start_at(self, path: impl AsRef<Path>) -> Result<StreamingQuery> {
        self.start_into("path", path_text(path.as_ref())?)
    }

    /// Starts writing to a table, which is created if it does not exist.
    pub fn to_table(self, name: &str) -> Result<StreamingQuery> {
        self.start_into("table", name.into())
    }

    /// Starts writing Parquet.
    pub fn parquet(self, path: impl AsRef<Path>) -> Result<StreamingQuery> {
        self.format("parquet").start_at(path)
    }

    /// Starts writing JSON, as [`DataFrameWriter::json`](crate::DataFrameWriter::json) does.
    pub fn json(mut self, path: impl AsRef<Path>) -> Result<StreamingQuery> {
        self.options.set_defaults(&lossless_text::TIMESTAMPS);
        self.format("json").start_at(path)
    }

    /// Starts writing CSV, as [`DataFrameWriter::csv`](crate::DataFrameWriter::csv) does.
    pub fn csv(mut self, path: impl AsRef<Path>) -> Result<StreamingQuery> {
        self.frame = lossless_text::csv(&self.frame, &mut self.options, &self.partition_columns)?;
        self.format("csv").start_at(path)
    }

    /// Starts calling `function` in this process with each batch's rows and id. It may capture anything.
    ///
    /// An error or a panic ends the query. A restart repeats the batch that did not finish, with the same id.
    #[track_caller]
    pub fn foreach_batch(
        self,
        function: impl FnMut(DataFrame, u64) -> FunctionResult<()> + Send + 'static,
    ) -> Result<StreamingQuery> {
        let registration = Registration::new(Arc::new(BatchHandler {
            function: Mutex::new(function),
            defined_at: Location::caller(),
            spark: self.frame.spark.clone(),
            job: self.frame.job.clone(),
        }));
        let query = self.start_into("function", registration.id())?;
        registration.hand_over();
        Ok(query)
    }

    fn start_into(mut self, kind: &str, target: Value) -> Result<StreamingQuery> {
        if let Some(directory) = &self.checkpoint {
            self.options.set("checkpointLocation", String::try_from(path_text(directory)?)?);
        }
        let (trigger, interval) = match self.trigger {
            Trigger::ProcessingTime(interval) => ("processingTime", interval),
            Trigger::AvailableNow => ("availableNow", Duration::ZERO),
            Trigger::Continuous(interval) => ("continuous", interval),
        };
        let arguments = [
            self.format.into(),
            format!("{:?}", self.mode).into(),
            trigger.into(),
            interval.into(),
            self.options.to_value(),
            self.partition_columns.into_iter().collect(),
            kind.into(),
            target,
        ];
        StreamingQuery::new(self.frame.call_in("StreamWrites", "start", arguments)?)
    }
}

// Shows no options: some are secrets.
impl fmt::Debug for DataStreamWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DataStreamWriter").field("format", &self.format).finish_non_exhaustive()
    }
}

struct BatchHandler<F> {
    function: Mutex<F>,
    defined_at: &'static Location<'static>,
    spark: Spark,
    job: Option<Job>,
}

impl<F: FnMut(DataFrame, u64) -> FunctionResult<()> + Send> Callback for BatchHandler<F> {
    fn call(&self, _: &str, mut arguments: Arguments) -> Result<Value> {
        // Spark runs a stream in a session of its own.
        let spark = self.spark.relative(arguments.take()?);
        let batch = DataFrame { job: self.job.clone(), ..DataFrame::new(spark, arguments.take_value())? };
        let id = arguments.take::<usize>()? as u64;
        let mut function = self.function.lock().unwrap_or_else(PoisonError::into_inner);
        let reason = match panic::catch_unwind(AssertUnwindSafe(|| function(batch, id))) {
            Ok(Ok(())) => return Ok(Value::Null),
            Ok(Err(error)) => error.to_string(),
            Err(payload) => format!("it panicked: {}", panic_message(&*payload)),
        };
        Err(Error::Function(format!(
            "the function of foreach_batch at {} failed in batch {id}: {reason}",
            self.defined_at
        )))
    }
}
