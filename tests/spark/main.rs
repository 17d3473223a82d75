//! Tests that share one real Spark session. `everywhere` also runs in each other place that functions can run.

#[path = "../common/assertions.rs"]
mod assertions;
mod columns;
mod elsewhere;
mod errors;
mod everywhere;
mod files;
mod frames;
mod jvm;
mod plans;
mod random;
mod saved_files;
#[path = "../common/scala.rs"]
mod scala;
mod services;
mod statistics;
mod support;
mod tpch;
mod typed;
mod uploads;
