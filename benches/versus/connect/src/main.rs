//! The side of the official Rust client, which talks to a Connect server inside tuned PySpark's JVM.

#[path = "../../checksum.rs"]
mod checksum;

use std::{env, io, time::Instant};

use ::arrow;
use spark_connect::session::SparkSession;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = env::args().nth(1).ok_or("no server")?;
    let spark = SparkSession::builder().remote(&url).get_or_create()?;
    for request in io::stdin().lines() {
        let request = request?;
        let (_, query) = request.split_once(' ').ok_or("no query")?;
        let began = Instant::now();
        let batches = spark.sql(query)?.collect_record_batches()?;
        println!("{} {}", began.elapsed().as_secs_f64(), checksum::Checksum::of(&batches)?);
    }
    Ok(())
}
