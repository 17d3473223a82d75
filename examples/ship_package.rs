//! Ships a source crate that draws normal random numbers, and adds a column with it.
//!
//! `cargo run --release --example ship_package [MASTER]`. The crate is `examples/packages/normal`.

use std::{env, path::Path};

use sparkbridge::{functions as f, prelude::*};

fn main() -> sparkbridge::Result<()> {
    let master = env::args().nth(1).unwrap_or_else(|| "local[2]".to_owned());
    let spark = Spark::builder().master(master).install_if_missing().connect()?;
    eprintln!("Building the package, which takes a minute or two.");
    let people = with_heights(&spark, package())?;
    people.limit(5)?.show()?;
    people.select([f::avg("height"), f::stddev("height")])?.show()
}

/// It is built here, on the driver. With `.build(Build::Vendored)` each executor would build it, offline.
pub fn package() -> Package {
    Package::source(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/packages/normal"))
}

/// The job, and its directory on each executor, last as long as the frame.
pub fn with_heights(spark: &Spark, package: Package) -> sparkbridge::Result<DataFrame> {
    let normal = spark.load(package)?.udf("normal")?;
    spark.range(0..10_000)?.with_column("height", normal.call([col("id"), lit(170.0), lit(8.0)]))
}
