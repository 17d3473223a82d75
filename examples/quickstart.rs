//! Flights by carrier: read a file, name the carriers in Rust from a shipped lookup file, and aggregate.
//!
//! `cargo run --release --example quickstart [MASTER]`. The flights are made up.

use std::{collections::HashMap, env, fs, path::Path, sync::Arc};

use sparkbridge::{
    arrow::array::{ArrayRef, StringArray},
    functions as f,
    prelude::*,
};

fn main() -> sparkbridge::Result<()> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data");
    let master = env::args().nth(1).unwrap_or_else(|| "local[2]".to_owned());
    eprintln!("Starting Spark. The first run installs it and fills a cache, which takes a minute or two.");
    let spark = Spark::builder().master(master).install_if_missing().connect()?;

    let flights = spark
        .read()
        .schema("day date, carrier string, origin string, dest string, arr_delay int")
        .option("nullValue", "NA")
        .csv(data.join("flights.csv"))?;

    let job = spark.job([Package::file(data.join("airlines.csv"))])?;
    let named = flights.in_job(&job).dapply("airline string, arr_delay int", name_carriers)?;

    let figures = [f::count("*").alias("flights"), f::round(f::avg("arr_delay"), 1).alias("mean_delay")];
    named.group_by(["airline"]).agg(figures)?.order_by([col("flights").desc(), col("airline")])?.show()
}

/// Runs on the executors, once per partition.
fn name_carriers(partition: Partition) -> FunctionResult<impl Iterator<Item = FunctionResult>> {
    let lookup = fs::read_to_string(Task::current()?.job_dir()?.join("airlines.csv"))?;
    let pairs = lookup.lines().filter_map(|line| line.split_once(','));
    let names: HashMap<String, String> = pairs.map(|(code, name)| (code.into(), name.into())).collect();

    Ok(partition.map(move |batch| {
        let batch = batch?;
        let carriers = batch["carrier"].as_string::<i32>();
        let airlines: StringArray = carriers.iter().map(|code| names.get(code?)).collect();
        let columns =
            [("airline", Arc::new(airlines) as ArrayRef), ("arr_delay", batch["arr_delay"].clone())];
        Ok(RecordBatch::try_from_iter(columns)?)
    }))
}
