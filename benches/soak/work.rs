//! The kinds of work. Each that succeeds adds up the numbers below a random count, in its own way.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use fastrand::Rng;
use sparkbridge::{
    Error, FunctionMode, Udf,
    arrow::{
        array::{ArrayRef, Int64Array},
        compute::{kernels::numeric::add, sum},
        datatypes::Int64Type,
    },
    prelude::*,
};

use crate::Result;

pub struct Workload {
    files: PathBuf,
    /// Exports `add_pair`.
    library: PathBuf,
    /// That function, loaded into this process once, with its session.
    direct: (Spark, Udf),
}

const MODE_KEY: &str = "spark.sparkbridge.functions";

type Kind = fn(&Workload, &Spark, i64) -> Result<i64>;

const KINDS: &[(&str, Kind)] = &[
    ("sql", |_, spark, count| {
        total(&spark.sql(&format!("select sum(id) from range({count}) group by id % 7"))?)
    }),
    ("upload", |_, spark, count| {
        total(&spark.create_dataframe(numbers(0..count)?)?.map_batches("id long", Ok)?)
    }),
    ("udf", |_, spark, count| {
        let parse = spark.udf(|text: &str| text.parse::<i64>())?;
        total(&spark.range(0..count)?.select([parse.call([expr("string(id)")])])?)
    }),
    ("gapply", |_, spark, count| {
        let groups = spark.range(0..count)?.group_by([expr("id % 100")]);
        total(&groups.gapply("id long", |_, group| numbers([first_column_total(&group)]))?)
    }),
    ("dataset", |_, spark, count| {
        let sums =
            spark.parallelize(0..count)?.map(|id| (id % 10, id)).reduce_by_key(|left, right| left + right)?;
        Ok(sums.collect()?.iter().map(|(_, sum)| sum).sum())
    }),
    ("stream", |_, spark, count| {
        let long = spark.sql("select id from range(0, 30000000, 1, 1000)")?.map_batches("id long", Ok)?;
        Ok(long.stream_as::<i64>()?.take(count as usize).sum::<sparkbridge::Result<i64>>()?)
    }),
    ("file package", |workload, spark, count| {
        let file = tempfile::NamedTempFile::new_in(&workload.files)?;
        fs::write(&file, count.to_string())?;
        let job = spark.job([Package::file(file.path()).named("offset")])?;
        let shifted = spark.range(-count..0)?.in_job(&job).map_batches("id long", |batch| {
            let offset = fs::read_to_string(Task::current()?.job_dir()?.join("offset"))?.parse()?;
            Ok(RecordBatch::try_from_iter([("id", add(&batch["id"], &Int64Array::new_scalar(offset))?)])?)
        });
        total(&shifted?)
    }),
    ("code package", |workload, spark, count| {
        // As by default. A package that is loaded directly is never unloaded.
        spark.set_conf(MODE_KEY, FunctionMode::Worker)?;
        shifted_total(spark, &load(spark, &workload.library)?, count)
    }),
    ("direct code package", |workload, _, count| {
        shifted_total(&workload.direct.0, &workload.direct.1, count)
    }),
    ("cancel", |_, spark, count| {
        let endless = spark.range(0..i64::MAX)?.map_batches("id long", Ok)?;
        match endless.count_async().timeout(Duration::from_millis(count as u64 / 100)).wait() {
            Err(Error::TimedOut) => total(&spark.range(0..count)?),
            other => Err(format!("it gave {other:?}").into()),
        }
    }),
    ("panic", |_, spark, count| {
        let one = spark.sql("select id from range(0, 1, 1, 1)")?;
        match one.map_batches("id long", |_| panic!("on purpose"))?.collect() {
            // The last attempt's worker may have been killed first.
            Err(error) if ["on purpose", "SIGKILL"].iter().any(|cause| error.to_string().contains(cause)) => {
                total(&spark.range(0..count)?)
            }
            other => Err(format!("it gave {other:?}").into()),
        }
    }),
];

impl Workload {
    pub fn new(spark: &Spark, files: &Path) -> Result<Workload> {
        let source = Package::source(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/versus/package"));
        let job = spark.job([source.build_cache(env!("CARGO_TARGET_TMPDIR")).named("adding")])?;
        let library = files.join("libadding.so");
        spark.range(0..1)?.in_job(&job).foreach_partition_with(&library, |library, mut partition| {
            if partition.next().is_some() {
                fs::copy(Task::current()?.job_dir()?.join("adding/library.so"), library)?;
            }
            Ok(())
        })?;
        let session = spark.new_session()?;
        session.set_conf(MODE_KEY, FunctionMode::Direct)?;
        let add = load(&session, &library)?;
        Ok(Workload { files: files.to_owned(), library, direct: (session, add) })
    }

    pub fn check_one(&self, spark: &Spark, mode: FunctionMode, random: &mut Rng) -> Result<()> {
        let session = spark.new_session()?;
        session.set_conf(MODE_KEY, mode)?;
        let ((name, kind), count) = (KINDS[random.usize(..KINDS.len())], random.i64(1..100_000));
        match kind(self, &session, count) {
            Ok(total) if total == count * (count - 1) / 2 => Ok(()),
            Ok(total) => Err(format!("{name} of {count} rows ({mode}) gave {total}").into()),
            Err(error) => Err(format!("{name} of {count} rows ({mode}): {error}").into()),
        }
    }
}

fn load(spark: &Spark, library: &Path) -> Result<Udf> {
    Ok(spark.load(Package::library(library))?.udf("add_pair")?)
}

fn shifted_total(spark: &Spark, add: &Udf, count: i64) -> Result<i64> {
    total(&spark.range(1..count + 1)?.select([add.call([col("id"), lit(-1)])])?)
}

fn numbers(values: impl IntoIterator<Item = i64>) -> FunctionResult {
    Ok(RecordBatch::try_from_iter([("id", Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)])?)
}

fn first_column_total(batch: &RecordBatch) -> i64 {
    sum(batch.column(0).as_primitive::<Int64Type>()).unwrap_or(0)
}

fn total(frame: &DataFrame) -> Result<i64> {
    Ok(frame.collect()?.iter().map(first_column_total).sum())
}
