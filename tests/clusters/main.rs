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

/// What fits in `.ci/run`. The others run only with `--ignored`, as in `.ci/slow`.
const QUICK: [&str; 6] = [
    "cluster_mode_on_standalone_succeeds",
    "cluster_mode_on_yarn_succeeds",
    "standalone_results_are_exact_when_processes_are_killed",
    "yarn_runs_a_program_with_nothing_installed",
    "yarn_with_kerberos_logs_in_by_keytab",
    "ytsaurus_runs_an_embedded_session",
];

fn main() -> ExitCode {
    let cases = [yarn::CASES, standalone::CASES, cluster_mode::CASES, edge::CASES, ytsaurus::CASES].concat();
    let slow: Vec<_> = cases.iter().map(|case| case.name).filter(|name| !QUICK.contains(name)).collect();
    harness::run(cases, &slow)
}
