//! A regression for each carrier: how its delays change from day to day, by least squares in Rust.
//!
//! `cargo run --release --example regression [MASTER]`. The flights are made up.

use std::{env, path::Path, sync::Arc};

use sparkbridge::{
    arrow::{
        array::{ArrayRef, Float64Array, Int64Array},
        datatypes::Float64Type,
    },
    functions as f,
    prelude::*,
};

fn main() -> sparkbridge::Result<()> {
    let master = env::args().nth(1).unwrap_or_else(|| "local[2]".to_owned());
    let spark = Spark::builder().master(master).install_if_missing().connect()?;
    fits(&delays(&spark)?)?.order_by(["carrier"])?.show()
}

/// Each flight's carrier, day of the year and delay.
pub fn delays(spark: &Spark) -> sparkbridge::Result<DataFrame> {
    let flights = spark
        .read()
        .schema("day date, carrier string, origin string, dest string, arr_delay double")
        .option("nullValue", "NA")
        .csv(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/flights.csv"))?;
    flights.select([col("carrier"), f::dayofyear("day").cast("double").alias("day"), col("arr_delay")])
}

/// One line for each carrier.
pub fn fits(delays: &DataFrame) -> sparkbridge::Result<DataFrame> {
    delays.group_by(["carrier"]).gapply("carrier string, flights long, slope double, intercept double", fit)
}

/// Runs on the executors, once per carrier.
fn fit(key: RecordBatch, flights: RecordBatch) -> FunctionResult {
    let column = |name: &str| flights[name].as_primitive::<Float64Type>();
    let points: Vec<_> =
        column("day").iter().zip(column("arr_delay")).filter_map(|(x, y)| x.zip(y)).collect();
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|(x, y)| term(*x, *y)).sum::<f64>() / points.len() as f64
    };

    let (mean_x, mean_y) = (mean(&|x, _| x), mean(&|_, y| y));
    let (variance, covariance) =
        (mean(&|x, _| (x - mean_x).powi(2)), mean(&|x, y| (x - mean_x) * (y - mean_y)));
    // Flights on a single day fix no line.
    let slope = (variance > 0.0).then(|| covariance / variance);

    let columns: [(&str, ArrayRef); 4] = [
        ("carrier", key["carrier"].clone()),
        ("flights", Arc::new(Int64Array::from(vec![points.len() as i64]))),
        ("slope", Arc::new(Float64Array::from(vec![slope]))),
        ("intercept", Arc::new(Float64Array::from(vec![slope.map(|slope| mean_y - slope * mean_x)]))),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}
