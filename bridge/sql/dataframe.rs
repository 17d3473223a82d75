//! A frame, and the actions that run it.

use std::{
    fmt,
    io::{self, Write},
    sync::{Arc, OnceLock},
};

use arrow::{array::RecordBatch, compute::concat_batches, datatypes::SchemaRef};

use super::{job::Job, session::Spark, writer::DataFrameWriter};
use crate::{
    error::{IoContext, Result},
    jvm::{Handle, Object, Value},
    transfer::{self, BatchStream},
};

/// A lazy table. Spark analyses each transformation at once, and runs nothing until an action.
#[derive(Clone)]
pub struct DataFrame {
    pub(super) spark: Spark,
    pub(super) plan: Arc<Plan>,
    /// The job that Rust functions applied to this frame run in.
    pub(super) job: Option<Job>,
}

pub(super) struct Plan {
    pub frame: Handle,
    schema: OnceLock<SchemaRef>,
}

impl DataFrame {
    pub(super) fn new(spark: Spark, frame: Value) -> Result<DataFrame> {
        Ok(DataFrame {
            spark,
            plan: Arc::new(Plan { frame: frame.try_into()?, schema: OnceLock::new() }),
            job: None,
        })
    }

    pub(super) fn object(&self) -> Object {
        Object::clone(&self.plan.frame)
    }

    pub(super) fn call(&self, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<Value> {
        self.plan.frame.call(method, arguments)
    }

    /// Calls a method of one of the shim's objects, with this frame as its first argument.
    pub(super) fn call_in(
        &self,
        object: &str,
        method: &'static str,
        rest: impl Into<Vec<Value>>,
    ) -> Result<Value> {
        self.plan.frame.call_in(object, method, rest)
    }

    /// Wraps a frame that the shim made from this one.
    pub(super) fn derived(&self, frame: Value) -> Result<DataFrame> {
        Ok(DataFrame { job: self.job.clone(), ..DataFrame::new(self.spark.clone(), frame)? })
    }

    /// The session that the frame belongs to.
    pub fn spark(&self) -> &Spark {
        &self.spark
    }

    /// The schema of the batches that the frame gives.
    pub fn schema(&self) -> Result<SchemaRef> {
        if let Some(schema) = self.plan.schema.get() {
            return Ok(schema.clone());
        }
        let schema = transfer::schema_from_json(&String::try_from(self.call("schema", [])?)?)?;
        Ok(self.plan.schema.get_or_init(|| schema).clone())
    }

    /// Each column's name, and its type as Spark's SQL writes it.
    pub fn dtypes(&self) -> Result<Vec<(String, String)>> {
        let mut words = Vec::<Value>::try_from(self.call("dtypes", [])?)?.into_iter();
        std::iter::from_fn(|| words.next().zip(words.next()))
            .map(|(name, kind)| Ok((name.try_into()?, kind.try_into()?)))
            .collect()
    }

    /// The schema as an indented tree.
    pub fn schema_string(&self) -> Result<String> {
        self.call("schemaString", [])?.try_into()
    }

    /// Prints [`schema_string`](Self::schema_string).
    pub fn print_schema(&self) -> Result<()> {
        print(&self.schema_string()?)
    }

    /// The files that the frame reads, as far as its sources tell.
    pub fn input_files(&self) -> Result<Vec<String>> {
        self.call("inputFiles", [])?.each(String::try_from)
    }

    /// How many partitions the rows are in. With adaptive execution, this runs every shuffle before the last stage.
    pub fn num_partitions(&self) -> Result<usize> {
        self.call("numPartitions", [])?.try_into()
    }

    /// Names the frame for this session's SQL. It is an error if the name is taken.
    pub fn create_temp_view(&self, name: &str) -> Result<()> {
        self.call("createTempView", [name.into(), false.into(), false.into()]).map(drop)
    }

    /// Names the frame for this session's SQL, replacing any view of that name.
    pub fn create_or_replace_temp_view(&self, name: &str) -> Result<()> {
        self.call("createTempView", [name.into(), true.into(), false.into()]).map(drop)
    }

    /// Names the frame `global_temp.NAME` for every session of this context. It is an error if the name is taken.
    pub fn create_global_temp_view(&self, name: &str) -> Result<()> {
        self.call("createTempView", [name.into(), false.into(), true.into()]).map(drop)
    }

    /// Like [`create_global_temp_view`](Self::create_global_temp_view), replacing any view of that name.
    pub fn create_or_replace_global_temp_view(&self, name: &str) -> Result<()> {
        self.call("createTempView", [name.into(), true.into(), true.into()]).map(drop)
    }

    /// Whether there are no rows. It reads at most one.
    pub fn is_empty(&self) -> Result<bool> {
        self.call("isEmpty", [])?.try_into()
    }

    /// The first `rows` rows, in one batch.
    pub fn head(&self, rows: u32) -> Result<RecordBatch> {
        self.limit(rows)?.collect_whole()
    }

    /// The last `rows` rows, in one batch. They pass through the JVM's heap.
    pub fn tail(&self, rows: u32) -> Result<RecordBatch> {
        self.transform("tail", [i64::from(rows).into()])?.collect_whole()
    }

    fn collect_whole(&self) -> Result<RecordBatch> {
        Ok(concat_batches(&self.schema()?, &self.collect()?)?)
    }

    /// Counts the rows.
    pub fn count(&self) -> Result<u64> {
        Ok(usize::try_from(self.call("count", [])?)? as u64)
    }

    /// All the rows, in order. An empty result is one empty batch.
    ///
    /// Fails with [`Error::ResultTooLarge`](crate::Error::ResultTooLarge) past
    /// `spark.sparkbridge.collect.maxBytes`: by default half the memory that the JVM's heap leaves.
    pub fn collect(&self) -> Result<Vec<RecordBatch>> {
        self.collect_with_room(|_| 0)
    }

    pub(super) fn collect_with_room(
        &self,
        extra_bytes: fn(&RecordBatch) -> usize,
    ) -> Result<Vec<RecordBatch>> {
        transfer::collect(&self.plan.frame, self.schema()?, extra_bytes)
    }

    /// The rows in order, in bounded memory. A paused stream does not hold up other queries.
    pub fn stream(&self) -> Result<BatchStream> {
        BatchStream::start(&self.plan.frame, self.schema()?)
    }

    /// Prints the first 20 rows as a table, with long values cut to 20 characters.
    pub fn show(&self) -> Result<()> {
        print(&self.show_string(20, Some(20))?)
    }

    /// The first `rows` rows as a table, with values cut to `width` characters if that is given.
    pub fn show_string(&self, rows: u32, width: Option<u32>) -> Result<String> {
        self.call("show", [i64::from(rows).into(), i64::from(width.unwrap_or(0)).into()])?.try_into()
    }

    /// The physical plan.
    pub fn explain(&self) -> Result<String> {
        self.explain_as("simple")
    }

    /// The plan in one of Spark's modes: `simple`, `extended`, `codegen`, `cost` or `formatted`.
    pub fn explain_as(&self, mode: &str) -> Result<String> {
        self.call("explain", [mode.into()])?.try_into()
    }

    /// Starts writing the rows to files, a table or another data source.
    pub fn write(&self) -> DataFrameWriter {
        DataFrameWriter::new(self.clone())
    }
}

fn print(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).doing(|| "print to standard output".to_owned())
}

impl fmt::Debug for DataFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schema = self.schema().ok();
        let columns = schema
            .iter()
            .flat_map(|schema| schema.fields())
            .map(|field| format!("{}: {}", field.name(), field.data_type()));
        write!(f, "DataFrame[{}]", columns.collect::<Vec<_>>().join(", "))
    }
}
