//! sparkbridge's side. `peer.py` does the same work under the same names.

use std::{cell::OnceCell, io, path::Path, sync::Arc, time::Instant};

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

use crate::Result;

const INTEGERS: &str = "l_orderkey, l_partkey, l_suppkey, l_linenumber";

struct Work<'a> {
    spark: Spark,
    data: &'a str,
    lineitem: OnceCell<DataFrame>,
    arrow: OnceCell<Vec<RecordBatch>>,
}

/// What timed work leaves. It is turned into an answer after the clock has stopped.
enum Outcome {
    Batches(Vec<RecordBatch>),
    Frame(DataFrame),
    Columns(Vec<Column>),
    Items(Vec<Item>),
    Written,
}

#[derive(Serialize, Deserialize)]
struct Item {
    l_orderkey: i64,
    l_linenumber: i32,
    l_quantity: FixedDecimal<15, 2>,
    l_shipdate: NaiveDate,
    l_comment: String,
}

pub fn serve(master: &str, data: &str) -> Result<()> {
    let builder =
        Spark::builder().master(master).driver_memory("8g").config("spark.sql.shuffle.partitions", 2);
    // The peer's executors get the same.
    let builder =
        builder.executor_memory("3g").config("spark.executor.extraJavaOptions", "-XX:+UseParallelGC");
    let work = Work { spark: builder.connect()?, data, lineitem: OnceCell::new(), arrow: OnceCell::new() };
    for name in io::stdin().lines() {
        let name = name?;
        work.prepare(&name)?;
        let began = Instant::now();
        let outcome = work.run(&name)?;
        let seconds = began.elapsed().as_secs_f64();
        let answer = checksum(match outcome {
            Outcome::Batches(batches) => batches,
            Outcome::Frame(frame) => frame.collect()?,
            Outcome::Columns(columns) => work.spark.range(1..2)?.select(columns)?.collect()?,
            Outcome::Items(items) => vec![rows_to_batch(&items)?],
            Outcome::Written => work.total(&work.unchanged()?, "sum(l_orderkey), max(l_comment)")?,
        })?;
        println!("{seconds} {answer}");
    }
    Ok(())
}

impl Work<'_> {
    fn prepare(&self, name: &str) -> Result<()> {
        if name != "select_1" && self.lineitem.get().is_none() {
            let lineitem = self.spark.read().parquet(self.data)?;
            self.lineitem.get_or_init(|| lineitem).create_temp_view("lineitem")?;
        }
        if name == "create" && self.arrow.get().is_none() {
            let _ = self.arrow.set(self.select("l_orderkey, l_partkey, l_suppkey, l_comment")?.collect()?);
        }
        if name == "words" && !Path::new("comments/_SUCCESS").exists() {
            let first = self.select("l_comment")?.filter(col("l_orderkey").le(1_500_000))?;
            first.repartition(2)?.write().mode(SaveMode::Replace).text("comments")?;
        }
        Ok(())
    }

    fn select(&self, columns: &str) -> Result<DataFrame> {
        Ok(self.spark.sql(&format!("select {columns} from lineitem"))?)
    }

    fn total(&self, frame: &DataFrame, aggregates: &str) -> Result<Vec<RecordBatch>> {
        frame.create_or_replace_temp_view("input")?;
        Ok(self.spark.sql(&format!("select {aggregates} from input"))?.collect()?)
    }

    fn unchanged(&self) -> Result<DataFrame> {
        let all = self.select("*")?;
        Ok(all.map_batches(all.schema()?, Ok)?)
    }

    fn grouped(&self, key: &str) -> Result<Vec<RecordBatch>> {
        let groups = self.select(&format!("{key}, l_orderkey"))?.group_by([key]);
        let totals = groups.gapply("key long, total long", |key, group| {
            let total = Int64Array::from(vec![sum(group.column(1).as_primitive::<Int64Type>())]);
            Ok(RecordBatch::try_from_iter([("key", key.column(0).clone()), ("total", Arc::new(total))])?)
        })?;
        self.total(&totals, "count(*), sum(key), sum(total)")
    }

    fn run(&self, name: &str) -> Result<Outcome> {
        let expressions = (0..200).map(|index| ((col("id") + index) * 2).alias(&format!("c{index}")));
        Ok(Outcome::Batches(match name {
            "select_1" => self.spark.sql("select 1")?.collect()?,
            "collect_4" => self.select(INTEGERS)?.collect()?,
            "collect_16" => self.select("*")?.collect()?,
            "create" => {
                let frame = self.spark.create_dataframe(self.arrow.get().ok_or("not prepared")?)?;
                self.total(
                    &frame,
                    "sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(octet_length(l_comment))",
                )?
            }
            "map_4" => {
                self.total(&self.select(INTEGERS)?.map_batches("total long", add_columns)?, "sum(total)")?
            }
            "map_16" => {
                self.unchanged()?.write().format("noop").mode(SaveMode::Overwrite).save_source()?;
                return Ok(Outcome::Written);
            }
            "expressions" => return Ok(Outcome::Columns(expressions.collect())),
            "selection" => return Ok(Outcome::Frame(self.spark.range(1..2)?.select(expressions)?)),
            "typed" => {
                let items = self.select("l_orderkey, l_linenumber, l_quantity, l_shipdate, l_comment")?;
                return Ok(Outcome::Items(items.filter(col("l_orderkey").le(1_000_000))?.collect_as()?));
            }
            "udf" => {
                let add = self.spark.udf(|left: i64, right: i64| left + right)?;
                self.select("*")?.agg([functions::sum(add.call(["l_orderkey", "l_partkey"]))])?.collect()?
            }
            "write_jar" => {
                let package = Package::source(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/versus/package"));
                self.spark.load(package.build_cache("package-cache"))?.write_jar("adding.jar")?;
                self.spark.sql("select 1")?.collect()?
            }
            "gapply_many" => self.grouped("l_partkey")?,
            "gapply_few" => self.grouped("l_suppkey")?,
            "words" => {
                let words = self.spark.text_file("comments")?;
                let ones = words.flat_map(|line| {
                    line.split_whitespace().map(|word| (word.to_owned(), 1_i64)).collect::<Vec<_>>()
                });
                vec![rows_to_batch(&ones.reduce_by_key(|left, right| left + right)?.collect()?)?]
            }
            "jvm_calls" => {
                let (math, mut total) = (self.spark.jvm().class("java.lang.Math")?, 0_i64);
                for number in 0..10_000_i64 {
                    total = math.call("addExact", args![total, number])?.get()?;
                }
                vec![rows_to_batch(&[total])?]
            }
            "small_trip" => {
                let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..100));
                let batch = RecordBatch::try_from_iter([("a", numbers.clone()), ("b", numbers)])?;
                self.spark.create_dataframe(batch)?.map_batches("total long", add_columns)?.collect()?
            }
            other => return Err(format!("no such work: {other}").into()),
        }))
    }
}

fn add_columns(batch: RecordBatch) -> FunctionResult {
    let mut total = batch.column(0).clone();
    for column in &batch.columns()[1..] {
        total = add(&total, &cast(column, &DataType::Int64)?)?;
    }
    Ok(RecordBatch::try_from_iter([("total", total)])?)
}

/// The row count, then for each column its sum, or the sum of its lengths.
fn checksum(batches: Vec<RecordBatch>) -> Result<String> {
    let mut sums = vec![0; batches[0].num_columns() + 1];
    for batch in batches {
        sums[0] += batch.num_rows() as i64;
        for (total, column) in sums[1..].iter_mut().zip(batch.columns()) {
            *total += match column.data_type() {
                DataType::Utf8 => column.as_string::<i32>().offsets().lengths().sum::<usize>() as i64,
                DataType::Decimal128(..) => {
                    sum(column.as_primitive::<sparkbridge::arrow::datatypes::Decimal128Type>()).unwrap_or(0)
                        as i64
                }
                _ => sum(cast(column, &DataType::Int64)?.as_primitive::<Int64Type>()).unwrap_or(0),
            };
        }
    }
    Ok(sums.iter().map(i64::to_string).collect::<Vec<_>>().join(","))
}
