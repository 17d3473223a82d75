//! Runs a case's program in a child process with directories of its own.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Output},
};

use libtest_mimic::{Arguments, Trial};
use sparkbridge::arrow::util::display::array_value_to_string;
pub use sparkbridge::{Error, FunctionMode, SparkBuilder, prelude::*};
use tempfile::TempDir;

pub use crate::assertions::*;

pub const CASE_VARIABLE: &str = "SPARKBRIDGE_TEST_CASE";
const ROOT_VARIABLE: &str = "SPARKBRIDGE_TEST_ROOT";

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    /// Runs on the child's main thread, with the argument that `check` gave it.
    pub program: fn(&str),
    pub check: fn(&Sandbox),
}

/// A case whose program makes all the assertions.
pub const fn case(name: &'static str, program: fn(&str)) -> Case {
    Case { name, program, check: |sandbox| drop(succeed(&mut sandbox.command(""))) }
}

/// In a child, runs its case's program. Otherwise checks the cases, the `slow` ones only with `--ignored`.
pub fn run(cases: Vec<Case>, slow: &[&str]) -> ExitCode {
    if let Ok(name) = env::var(CASE_VARIABLE) {
        let case = cases.iter().find(|case| case.name == name).unwrap();
        (case.program)(&env::args().nth(1).unwrap_or_default());
        return ExitCode::SUCCESS;
    }
    let trial = |case: Case| {
        Trial::test(case.name, move || {
            (case.check)(&Sandbox::new(case.name));
            Ok(())
        })
        .with_ignored_flag(slow.contains(&case.name))
    };
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit_code()
}

pub struct Sandbox {
    case: &'static str,
    root: TempDir,
}

impl Sandbox {
    pub fn new(case: &'static str) -> Sandbox {
        let root = tempfile::Builder::new().prefix("spark test ").tempdir().unwrap();
        fs::create_dir(root.path().join("cwd")).unwrap();
        Sandbox { case, root }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn command(&self, argument: &str) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .arg(argument)
            .env(CASE_VARIABLE, self.case)
            .env(ROOT_VARIABLE, self.root.path())
            .current_dir(self.path("cwd"));
        command
    }
}

/// In a program, a path in its sandbox.
pub fn path(name: &str) -> PathBuf {
    Path::new(&env::var_os(ROOT_VARIABLE).unwrap()).join(name)
}

/// In a program, runs the same case again with another argument.
pub fn run_again(argument: &str) -> Output {
    succeed(Command::new(env::current_exe().unwrap()).arg(argument))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let errors = text(&output.stderr);
    assert!(
        output.status.success() && !errors.contains("WARNING in native method"),
        "{}\n{}{errors}",
        output.status,
        text(&output.stdout)
    );
    output
}

pub fn builder() -> SparkBuilder {
    let builder =
        Spark::builder().install_if_missing().master("local[2]").config("spark.sql.shuffle.partitions", 2);
    builder.config("spark.local.dir", path("scratch").display())
}

/// The first value of a query's result.
pub fn value(spark: &Spark, query: &str) -> String {
    array_value_to_string(spark.sql(query).unwrap().collect().unwrap()[0].column(0), 0).unwrap()
}

pub fn java_property(spark: &Spark, name: &str) -> String {
    value(spark, &format!("select reflect('java.lang.System', 'getProperty', '{name}')"))
}

pub fn count_through_rust(spark: &Spark, rows: i64) -> u64 {
    spark.range(0..rows).unwrap().map_batches("id long", Ok).unwrap().count().unwrap()
}

pub fn entries(directory: &Path) -> Vec<String> {
    fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned())
        .collect()
}

/// A figure from `/proc/self/status`.
pub fn status(name: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().nth(1)?.parse().ok()).unwrap()
}

/// Whom Hadoop acts as on this thread, and in a task.
pub fn hadoop_users(spark: &Spark) -> [String; 2] {
    let user = "reflect('org.apache.hadoop.security.UserGroupInformation', 'getCurrentUser')";
    ["values (1)", "range(1)"]
        .map(|source| value(spark, &format!("select regexp_extract({user}, '^[a-z]*', 0) from {source}")))
}
