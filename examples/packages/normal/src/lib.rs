//! A package that draws normal random numbers. The program that ships it does not link `rand`.

use rand_core::SeedableRng;
use rand_distr::{Distribution, Normal};
use rand_pcg::Pcg64Mcg;
use sparkbridge::prelude::*;

/// Seeded by the row, so a task that Spark runs again draws the same numbers.
fn normal(seed: i64, mean: f64, deviation: f64) -> FunctionResult<f64> {
    let distribution = Normal::new(mean, deviation).map_err(|error| error.to_string())?;
    Ok(distribution.sample(&mut Pcg64Mcg::seed_from_u64(seed as u64)))
}

sparkbridge::export! {
    Export::udf("normal", normal),
}
