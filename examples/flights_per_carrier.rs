//! Counts the flights that arrived, per carrier, by `flat_map` and `reduce_by_key` over a CSV file's lines.
//!
//! `cargo run --release --example flights_per_carrier [MASTER]`. The flights are made up.

use std::{env, path::Path};

use sparkbridge::prelude::*;

fn main() -> sparkbridge::Result<()> {
    let master = env::args().nth(1).unwrap_or_else(|| "local[2]".to_owned());
    let spark = Spark::builder().master(master).install_if_missing().connect()?;
    for (carrier, flights) in flights_per_carrier(&spark)? {
        println!("{carrier} {flights:>4}");
    }
    Ok(())
}

/// The counts, in the order of the carriers' codes.
pub fn flights_per_carrier(spark: &Spark) -> sparkbridge::Result<Vec<(String, u64)>> {
    let lines = spark.text_file(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/flights.csv"))?;
    let mut counts = lines.flat_map(arrival).reduce_by_key(|left, right| left + right)?.collect()?;
    counts.sort();
    Ok(counts)
}

/// Runs on the executors. The header gives nothing, and nor does a flight whose carrier or delay is `NA`.
fn arrival(line: String) -> Option<(String, u64)> {
    let mut cells = line.split(',');
    let (carrier, delay) = (cells.nth(1)?, cells.next_back()?);
    (carrier != "carrier" && carrier != "NA" && delay != "NA").then(|| (carrier.to_owned(), 1))
}
