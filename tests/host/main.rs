//! Tests of how Spark behaves as a guest in a process. Each starts this binary again as a small program.

#[path = "../common/assertions.rs"]
mod assertions;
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

use std::{env, process::ExitCode};

use libtest_mimic::{Arguments, Trial};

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
    if let Ok(name) = env::var(harness::CASE_VARIABLE) {
        let case = cases.iter().find(|case| case.name == name).unwrap();
        (case.program)(&env::args().nth(1).unwrap_or_default());
        return ExitCode::SUCCESS;
    }
    let trial = |case: harness::Case| {
        Trial::test(case.name, move || {
            (case.check)(&harness::Sandbox::new(case.name));
            Ok(())
        })
        .with_ignored_flag(SLOW.contains(&case.name))
    };
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit_code()
}
