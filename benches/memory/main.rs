//! Peak memory above the JVM's own, and the errors past each limit: `cargo bench --bench memory [-- peaks | limits]`.
//!
//! Each case has a process of its own. Run `limits` under a memory cap of 2 GiB, or it takes half of the machine.

mod resident;

use std::{env, path::Path, process::Command};

use resident::{mebibytes, peak_above};
use sparkbridge::{FunctionMode, prelude::*, rows_to_batch};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
/// Returns what it found, or fails if that is past the bound.
type Case = fn(&Spark, &Path) -> Result<String>;

const MAX_COLLECT_RATIO: f64 = 1.3;
/// How much more ten times the data may take. The JVM's compiler alone moves the peak by tens of MiB.
const MAX_GROWTH: u64 = 64 << 20;
const MIXED: &str =
    "id, int(id % 50), cast(id as decimal(15,2)), date_add('2020-01-01', int(id % 999)), md5(string(id))";
const ENDLESS: &str = "select id, string(id % 10) from range(0, 9000000000000, 1, 1)";

const PEAKS: &[(&str, Case)] = &[
    ("collect flat columns from Parquet", |spark, files| collect(&stored(spark, files, MIXED, 8_000_000)?)),
    ("collect flat columns from rows", |spark, _| collect(&generated(spark, MIXED, 8_000_000)?)),
    ("collect 4 KB strings", |spark, files| {
        collect(&stored(spark, files, "repeat(md5(string(id)), 128)", 128_000)?)
    }),
    ("collect nested columns", |spark, files| {
        collect(&stored(spark, files, "sequence(id, id + id % 9), map(string(id), id)", 8_000_000)?)
    }),
    ("stream", |spark, _| flat(spark, |frame| Ok(frame.stream()?.try_for_each(|batch| batch.map(drop))?))),
    ("`dapply`, direct", |spark, _| flat_dapply(spark, FunctionMode::Direct)),
    ("`dapply`, in workers", |spark, _| flat_dapply(spark, FunctionMode::Worker)),
];

const LIMITS: &[(&str, Case)] = &[
    ("`gapply` on one partition of 4 GB", |spark, _| {
        spark.set_conf("spark.sql.shuffle.partitions", 1)?;
        let groups = generated(spark, "id % 1000, repeat('x', 1000)", 4_000_000)?.group_by(["c0"]);
        let sizes = groups.gapply("value long", |_, group| Ok(rows_to_batch(&[group.num_rows() as i64])?))?;
        let peak = peak_above(resident::now()?, || {
            assert_eq!(sizes.collect_as::<i64>()?, [4000; 1000]);
            Ok(())
        })?;
        Ok(format!("right answers, in {}", mebibytes(peak)))
    }),
    ("an endless `collect`", |spark, _| refusal(spark, spark.sql(ENDLESS)?.collect())),
    ("an endless `collect_as`", |spark, _| refusal(spark, spark.sql(ENDLESS)?.collect_as::<(i64, String)>())),
    ("an endless group", |spark, _| {
        let whole = spark.sql(ENDLESS)?.group_by([""; 0]).gapply("id long", |_, group| Ok(group))?;
        refusal(spark, whole.collect())
    }),
    ("a value larger than the heap", |spark, _| {
        refusal(spark, generated(spark, "repeat('x', int(id) + 2000000000)", 1)?.collect())
    }),
];

fn main() -> Result<()> {
    let choice = env::args().skip(1).find(|word| word != "--bench");
    if let Some((title, case)) =
        PEAKS.iter().chain(LIMITS).find(|(title, _)| choice.as_deref() == Some(title))
    {
        // A heap that is touched at once cannot be mistaken for growth.
        let builder = Spark::builder().install_if_missing().master("local[2]").driver_memory("768m");
        let builder = builder.config("spark.driver.extraJavaOptions", "-Xms768m -XX:+AlwaysPreTouch");
        let (spark, files) = (builder.config("spark.log.level", "OFF").connect()?, tempfile::tempdir()?);
        println!("| {title} | {} |", case(&spark, files.path())?);
        return Ok(());
    }
    let cases = if choice.as_deref() == Some("limits") { LIMITS } else { PEAKS };
    let mut failed = Vec::new();
    for (title, _) in cases {
        if !Command::new(env::current_exe()?).arg(title).status()?.success() {
            failed.push(title);
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {failed:?}").into()) }
}

/// The columns are named `c0`, `c1` and so on.
fn generated(spark: &Spark, columns: &str, rows: u64) -> Result<DataFrame> {
    let frame = spark.sql(&format!("select {columns} from range(0, {rows}, 1, 4)"))?;
    Ok(frame.to_df((0..frame.columns()?.len()).map(|index| format!("c{index}")))?)
}

fn stored(spark: &Spark, files: &Path, columns: &str, rows: u64) -> Result<DataFrame> {
    let path = files.join("rows").display().to_string();
    generated(spark, columns, rows)?.write().parquet(&path)?;
    Ok(spark.read().parquet(&path)?)
}

fn drain(frame: &DataFrame) -> Result<()> {
    Ok(frame.write().format("noop").mode(SaveMode::Overwrite).save_source()?)
}

fn collect(frame: &DataFrame) -> Result<String> {
    // What Spark needs for the query is the JVM's own.
    drain(frame)?;
    let mut size = 0;
    let peak = peak_above(resident::now()?, || {
        for column in frame.collect()?.iter().flat_map(RecordBatch::columns) {
            size += column.to_data().get_slice_memory_size()? as u64;
        }
        Ok(())
    })?;
    let ratio = peak as f64 / size as f64;
    let found = format!("{} for a result of {}: {ratio:.2}x", mebibytes(peak), mebibytes(size));
    if ratio <= MAX_COLLECT_RATIO { Ok(found) } else { Err(found.into()) }
}

fn flat(spark: &Spark, work: impl Fn(&DataFrame) -> Result<()>) -> Result<String> {
    let columns = "id, -id, repeat('x', 80)";
    let (small, large) = (generated(spark, columns, 5_000_000)?, generated(spark, columns, 50_000_000)?);
    drain(&small)?;
    let before = resident::now()?;
    let peak = |frame| peak_above(before, || work(frame));
    let (small, large) = (peak(&small)?, peak(&large)?);
    let found = format!("{} for 500 MB, and {} for 5 GB", mebibytes(small), mebibytes(large));
    if large <= small + MAX_GROWTH { Ok(found) } else { Err(found.into()) }
}

fn flat_dapply(spark: &Spark, mode: FunctionMode) -> Result<String> {
    spark.set_conf("spark.sparkbridge.functions", mode)?;
    flat(spark, |frame| drain(&frame.dapply(frame.schema()?, Ok)?))
}

/// The session must go on working.
fn refusal<T>(spark: &Spark, outcome: sparkbridge::Result<T>) -> Result<String> {
    let error = outcome.err().ok_or("it succeeded")?.to_string();
    assert_eq!(spark.range(0..3)?.count()?, 3);
    Ok(error.lines().next().unwrap_or_default().to_owned())
}
