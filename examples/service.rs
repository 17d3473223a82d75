//! A web service that answers a parameterised query on a partitioned Hive table.
//!
//! `cargo run --release --example service [WAREHOUSE_DIR]`, then `curl 'localhost:3000/delays?origin=JFK'`.
//! axum drops a handler's future when its client disconnects, and that cancels the Spark job.

use std::{env, error::Error, path::Path, time::Duration};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::StatusCode,
    routing::get,
};
use serde::{Deserialize, Serialize};
use sparkbridge::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let warehouse = env::args().nth(1).unwrap_or_else(|| "warehouse".to_owned());
    let builder = Spark::builder().master("local[2]").warehouse(warehouse).install_if_missing();
    let spark = tokio::task::spawn_blocking(|| builder.connect()).await??;
    spark.action(create_table).await?;

    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    eprintln!("Try: curl 'http://{}/delays?origin=JFK'", listener.local_addr()?);
    let interrupted = async { drop(tokio::signal::ctrl_c().await) };
    Ok(axum::serve(listener, routes(spark)).with_graceful_shutdown(interrupted).await?)
}

/// Loads the sample flights, unless an earlier run has.
pub fn create_table(spark: &Spark) -> sparkbridge::Result<()> {
    let reader = spark.read().schema("day date, carrier string, origin string, dest string, arr_delay int");
    let flights = reader
        .option("nullValue", "NA")
        .csv(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/flights.csv"))?;
    flights
        .write()
        .format("hive")
        .option("fileFormat", "parquet")
        .partition_by(["origin"])
        .mode(SaveMode::Ignore)
        .save_as_table("flights")
}

/// The service's two endpoints.
pub fn routes(spark: Spark) -> Router {
    Router::new().route("/delays", get(delays)).route("/health", get(health)).with_state(spark)
}

#[derive(Deserialize)]
struct Filter {
    origin: String,
}

#[derive(Serialize, Deserialize)]
struct Delays {
    carrier: String,
    flights: i64,
    worst_delay: Option<i32>,
}

type Reply<T> = Result<Json<T>, (StatusCode, &'static str)>;

async fn delays(State(spark): State<Spark>, Query(filter): Query<Filter>) -> Reply<Vec<Delays>> {
    let query = "select carrier, count(*) as flights, max(arr_delay) as worst_delay
                 from flights where origin = :origin group by carrier order by carrier";
    let rows = spark.action(move |spark| spark.sql_named(query, [("origin", filter.origin)])?.collect_as());
    reply(rows.timeout(Duration::from_secs(60)).await)
}

async fn health(State(spark): State<Spark>) -> Reply<sparkbridge::Health> {
    reply(spark.health_check().await)
}

/// Spark's messages name tables and paths, so they go to the log and not to the client.
fn reply<T>(result: sparkbridge::Result<T>) -> Reply<T> {
    result.map(Json).map_err(|error| {
        eprintln!("{error}");
        match error {
            sparkbridge::Error::TimedOut => (StatusCode::GATEWAY_TIMEOUT, "the query took too long"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "the query failed"),
        }
    })
}
