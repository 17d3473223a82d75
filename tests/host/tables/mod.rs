//! Metastores and their tables.

mod catalog;
mod embedded;
mod iceberg;
mod misread;
mod server;
mod service;
mod sources;
mod writing;

use sparkbridge::arrow::util::display::{ArrayFormatter, FormatOptions};

use crate::harness::*;

pub const CASES: &[Case] = &[
    case("tables_in_a_metastore_service_are_shared_with_stock_spark", service::share),
    case("tables_in_an_embedded_metastore", embedded::keep),
    case("tables_are_refused_without_a_metastore_but_paths_and_jdbc_work", sources::write),
    Case { name: "tables_of_iceberg_come_from_a_package", program: iceberg::write, check: iceberg::check },
];

/// Runs statements that semicolons separate.
#[track_caller]
fn run(spark: &Spark, statements: &str) {
    for statement in statements.split(';') {
        spark.sql(statement).unwrap();
    }
}

/// The rows, sorted, with `|` between values and a space between rows.
#[track_caller]
fn show(frame: sparkbridge::Result<DataFrame>) -> String {
    let options = FormatOptions::new().with_null("NULL");
    let mut rows = Vec::new();
    for batch in frame.unwrap().collect().unwrap() {
        let columns: Vec<_> =
            batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap()).collect();
        rows.extend((0..batch.num_rows()).map(|row| {
            columns.iter().map(|column| column.value(row).to_string()).collect::<Vec<_>>().join("|")
        }));
    }
    rows.sort();
    rows.join(" ")
}

#[track_caller]
fn writer(spark: &Spark, query: &str, mode: SaveMode) -> sparkbridge::DataFrameWriter {
    spark.sql(query).unwrap().write().mode(mode)
}

/// An `INT` that fails only when a task computes it. The query must read `range(1)`.
const FAILING: &str = "int(raise_error(concat('no value for ', id)))";

fn write_hive_site(properties: &[(&str, &str)]) {
    let properties: Vec<_> = properties
        .iter()
        .map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"))
        .collect();
    std::fs::create_dir_all(path("conf")).unwrap();
    let site = format!("<configuration>{}</configuration>", properties.concat());
    std::fs::write(path("conf/hive-site.xml"), site).unwrap();
}

#[track_caller]
fn assert_working_directory_is_empty() {
    assert_eq!(entries(".".as_ref()), [""; 0]);
}
