//! sparkbridge's side. `peer.py` does the same work under the same names.

use std::{collections::HashMap, io, sync::Arc, time::Instant};

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sparkbridge::{
    FixedDecimal, args,
    arrow::{
        array::{ArrayRef, Int64Array},
        compute::{cast, kernels::numeric::add, sum},
        datatypes::{DataType, Int64Type},
    },
    chrono::NaiveDate,
    prelude::*,
    rows_to_batch,
};
use tokio::runtime::Runtime;

use crate::{Result, checksum::Checksum, setup::here};

struct Work {
    spark: Spark,
    runtime: Runtime,
    /// What the present request creates a frame from.
    batches: Vec<RecordBatch>,
    items: Vec<Item>,
}

/// What timed work leaves. It is turned into an answer after the clock has stopped.
enum Outcome {
    Batches(Vec<RecordBatch>),
    Frame(DataFrame),
    Columns(Vec<Column>),
    Items(Vec<Item>),
}

#[derive(Serialize, Deserialize)]
struct Item {
    l_orderkey: i64,
    l_linenumber: i32,
    l_quantity: FixedDecimal<15, 2>,
    l_shipdate: NaiveDate,
    l_comment: String,
}

pub fn serve(master: &str, warehouse: Option<&String>) -> Result<()> {
    let builder =
        Spark::builder().master(master).driver_memory("8g").config("spark.sql.shuffle.partitions", 2);
    // The peer's executors get the same.
    let builder =
        builder.executor_memory("3g").config("spark.executor.extraJavaOptions", "-XX:+UseParallelGC");
    let spark = warehouse.into_iter().fold(builder, |builder, path| builder.warehouse(path)).connect()?;
    let mut work = Work { spark, runtime: Runtime::new()?, batches: Vec::new(), items: Vec::new() };
    let (mut prepared, mut checked) = (String::new(), HashMap::new());
    for request in io::stdin().lines() {
        let request = request?;
        let (name, query) = request.split_once(' ').ok_or("no query")?;
        if request != prepared {
            work.prepare(name, query)?;
            prepared.clone_from(&request);
        }
        let began = Instant::now();
        let outcome = work.run(name, query)?;
        let seconds = began.elapsed().as_secs_f64();
        let answer = |batches: Vec<_>| Checksum::of(&batches).map(|checksum| checksum.to_string());
        let answer = match outcome {
            Outcome::Batches(batches) => answer(batches)?,
            Outcome::Frame(_) if checked.contains_key(&request) => String::clone(&checked[&request]),
            Outcome::Frame(frame) => checked.entry(request).or_insert(answer(frame.collect()?)?).clone(),
            Outcome::Columns(columns) => answer(work.spark.range(1..2)?.select(columns)?.collect()?)?,
            Outcome::Items(items) => answer(vec![rows_to_batch(&items)?])?,
        };
        println!("{seconds} {answer}");
    }
    Ok(())
}

impl Work {
    fn prepare(&mut self, name: &str, query: &str) -> Result<()> {
        (self.batches, self.items) = match name {
            "create" | "create_and_sum" => (self.spark.sql(query)?.collect()?, Vec::new()),
            "create_rows" => (Vec::new(), self.spark.sql(query)?.collect_as()?),
            _ => Default::default(),
        };
        Ok(())
    }

    fn run(&self, name: &str, query: &str) -> Result<Outcome> {
        let (spark, source) = (&self.spark, || self.spark.sql(query));
        let expressions = (0..200).map(|index| ((col("id") + index) * 2).alias(&format!("c{index}")));
        Ok(Outcome::Batches(match name {
            "define" | "sql" | "collect" => source()?.collect()?,
            "stream" => source()?.stream()?.collect::<std::result::Result<_, _>>()?,
            "collect_async" => self.runtime.block_on(source()?.collect_async())?,
            "stream_async" => self.runtime.block_on(source()?.stream_async().try_collect())?,
            "collect_rows" => return Ok(Outcome::Items(source()?.collect_as()?)),
            "stream_rows" => {
                return Ok(Outcome::Items(source()?.stream_as()?.collect::<sparkbridge::Result<_>>()?));
            }
            "create" => return drain(spark.create_dataframe(&self.batches)?),
            "create_rows" => return drain(spark.create_dataframe(&self.items)?),
            "create_and_sum" => total(
                &spark.create_dataframe(&self.batches)?,
                "sum(l_orderkey); sum(l_partkey); sum(l_suppkey); sum(octet_length(l_comment))",
            )?,
            "add_columns" => total(&source()?.map_batches("total long", add_columns)?, "sum(total)")?,
            "map" => return drain(source().and_then(|frame| frame.map_batches(frame.schema()?, Ok))?),
            "expressions" => return Ok(Outcome::Columns(expressions.collect())),
            "selection" => return Ok(Outcome::Frame(spark.range(1..2)?.select(expressions)?)),
            "udf" => {
                let add = spark.udf(|left: i64, right: i64| left + right)?;
                source()?.agg([functions::sum(add.call(["a", "b"]))])?.collect()?
            }
            "text_udf" => {
                let upper = spark.udf(|text: &str| text.to_uppercase())?;
                let texts = source()?.select([upper.call(["l_comment"]).alias("text")])?;
                total(&texts, "sum(octet_length(text))")?
            }
            "write_jar" => {
                let package = Package::source(here().join("package")).build_cache("package-cache");
                spark.load(package)?.write_jar("adding.jar")?;
                Vec::new()
            }
            "gapply" => {
                let totals = source()?.group_by(["key"]).gapply("key long, total long", total_of_group)?;
                total(&totals, "count(*); sum(key); sum(total)")?
            }
            "words" => {
                let ones = spark.text_file("comments")?.flat_map(|line| {
                    line.split_whitespace().map(|word| (word.to_owned(), 1_i64)).collect::<Vec<_>>()
                });
                vec![rows_to_batch(&ones.reduce_by_key(|left, right| left + right)?.collect()?)?]
            }
            "jvm_calls" => {
                let (math, mut total) = (spark.jvm().class("java.lang.Math")?, 0_i64);
                for number in 0..10_000_i64 {
                    total = math.call("addExact", args![total, number])?.get()?;
                }
                vec![rows_to_batch(&[total])?]
            }
            "small_trip" => {
                let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..100));
                let batch = RecordBatch::try_from_iter([("a", numbers.clone()), ("b", numbers)])?;
                spark.create_dataframe(batch)?.map_batches("total long", add_columns)?.collect()?
            }
            other => return Err(format!("no such work: {other}").into()),
        }))
    }
}

fn drain(frame: DataFrame) -> Result<Outcome> {
    frame.write().format("noop").mode(SaveMode::Overwrite).save_source()?;
    Ok(Outcome::Frame(frame))
}

fn total(frame: &DataFrame, aggregates: &str) -> Result<Vec<RecordBatch>> {
    Ok(frame.select(aggregates.split("; ").map(expr))?.collect()?)
}

fn add_columns(batch: RecordBatch) -> FunctionResult {
    let mut total = batch.column(0).clone();
    for column in &batch.columns()[1..] {
        total = add(&total, &cast(column, &DataType::Int64)?)?;
    }
    Ok(RecordBatch::try_from_iter([("total", total)])?)
}

fn total_of_group(key: RecordBatch, group: RecordBatch) -> FunctionResult {
    let total = Int64Array::from(vec![sum(group.column(1).as_primitive::<Int64Type>())]);
    Ok(RecordBatch::try_from_iter([("key", key.column(0).clone()), ("total", Arc::new(total))])?)
}
