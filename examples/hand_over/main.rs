//! A Scala method makes a frame, Rust adds a column to it, and a PySpark script reads the result as a view.
//!
//! `cargo run --release --example hand_over [MASTER]`

use std::{env, path::Path};

use sparkbridge::{Application, Result, args, prelude::*};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/hand_over");

fn main() -> Result<()> {
    let master = env::args().nth(1).unwrap_or_else(|| "local[2]".to_owned());
    let spark = Spark::builder().master(master).install_if_missing().connect()?;
    run(&spark)?.iter().try_for_each(DataFrame::show)
}

/// The rows as Scala, Rust and Python each left them.
pub fn run(spark: &Spark) -> Result<[DataFrame; 3]> {
    add_scala_jar(spark)?;
    let jvm = spark.jvm();
    let orders: DataFrame = jvm.class("shop.Orders")?.call("load", args![jvm.session()?])?.get()?;

    let initial = spark.udf(|name: &str| name.chars().take(1).collect::<String>())?;
    let labelled = orders.with_column("initial", initial.call([col("customer")]))?;
    labelled.create_temp_view("labelled_orders")?;

    spark.run(Application::python(Path::new(SOURCES).join("report.py")))?.check()?;
    Ok([orders, labelled, spark.table("reported")?])
}

/// A real project has its jar already. This one is compiled by the Scala compiler that Spark ships.
fn add_scala_jar(spark: &Spark) -> Result<()> {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let jar = directory.path().join("orders.jar").display().to_string();
    let command = ["-usejavacp", "-d", &jar, &format!("{SOURCES}/Orders.scala")];
    spark.jvm().class("scala.tools.nsc.MainClass")?.construct([])?.call("process", args![command])?;
    spark.add_jar(jar)
}
