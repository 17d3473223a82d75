//! Tests on real cluster managers, on loopback. Each starts this binary again as a small program.

#[path = "../common/assertions.rs"]
#[allow(dead_code)]
mod assertions;
mod cluster_mode;
mod edge;
#[path = "../common/harness.rs"]
#[allow(dead_code, unused_imports)]
mod harness;
mod hdfs;
#[allow(dead_code)]
mod servers;
mod standalone;
mod workload;
mod yarn;
mod ytsaurus;

use std::process::ExitCode;

fn main() -> ExitCode {
    harness::run(
        [yarn::CASES, standalone::CASES, cluster_mode::CASES, edge::CASES, ytsaurus::CASES].concat(),
        &[&[standalone::SLOW], cluster_mode::SLOW].concat(),
    )
}
