//! Tests of how Spark behaves as a guest in a process. Each starts this binary again as a small program.

#[path = "../common/assertions.rs"]
mod assertions;
#[path = "../common/harness.rs"]
mod harness;
mod launching;
mod lifecycle;
mod memory;
mod process;
#[path = "../common/scala.rs"]
mod scala;
mod services;
mod serving;
mod submitting;
mod tables;
mod workers;

use std::process::ExitCode;

/// These run only with `--ignored`, as in `.ci/slow`.
const SLOW: [&str; 4] = [
    "concurrent_starts_fill_an_empty_cache",
    "packages_are_built_in_each_place_and_leave_nothing",
    "tables_of_iceberg_come_from_a_package",
    "workers_print_keep_scratch_files_and_are_matched",
];

fn main() -> ExitCode {
    let cases = [
        launching::CASES,
        lifecycle::CASES,
        memory::CASES,
        process::CASES,
        services::CASES,
        serving::CASES,
        submitting::CASES,
        workers::CASES,
        tables::CASES,
    ]
    .concat();
    harness::run(cases, &SLOW)
}
