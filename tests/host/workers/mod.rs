//! Workers' settings and platforms, and packages of code. Whatever runs a compiler is here, so it runs once.

mod building;
mod exports;
mod settings;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use sparkbridge::arrow::util::display::array_value_to_string;

use crate::harness::*;

pub const CASES: &[Case] = &[building::CASE, exports::CASE, settings::CASE];

/// A task gets one attempt.
fn cluster(executors: u32, cores: u32) -> SparkBuilder {
    builder().master(format!("local-cluster[{executors},{cores},1024]")).config("spark.task.maxFailures", 1)
}

fn tasks(spark: &Spark, rows: u64, count: u32) -> DataFrame {
    spark.sql(&format!("select * from range(0, {rows}, 1, {count})")).unwrap()
}

/// The first column as text.
fn texts(frame: sparkbridge::Result<DataFrame>) -> Vec<String> {
    let batches = frame.unwrap().collect().unwrap();
    let column = |batch: &RecordBatch| -> Vec<_> {
        (0..batch.num_rows()).map(|row| array_value_to_string(batch.column(0), row).unwrap()).collect()
    };
    batches.iter().flat_map(column).collect()
}

fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    // Some may go while they are listed.
    walkdir::WalkDir::new(directory)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path())
        .collect()
}

/// Compiles one file with no dependencies.
fn rustc(name: &str, kind: &str, source: &str) -> PathBuf {
    write(path("compiled/source.rs"), source);
    let output = path("compiled").join(name);
    let mut rustc = Command::new("rustc");
    succeed(
        rustc
            .args(["--edition=2024", "--crate-type", kind, "-o"])
            .arg(&output)
            .arg(path("compiled/source.rs")),
    );
    output
}

/// Copies of a binary that this machine cannot run, with what the error must say of each.
fn for_other_platforms(binary: &Path) -> [(PathBuf, &'static str); 3] {
    let original = fs::read(binary).unwrap();
    let replaced = |old: &[u8], new: &[u8]| {
        let at = original.windows(old.len()).position(|window| window == old).unwrap();
        [&original[..at], new, &original[at + new.len()..]].concat()
    };
    let for_s390x = [&original[..18], &[22], &original[19..]].concat();
    [
        (for_s390x, std::env::consts::ARCH),
        (replaced(b"libgcc_s.so.1", b"libgone.so.12"), "libgone.so.12"),
        (replaced(b"GLIBC_2.", b"GLIBC_9."), "GLIBC_9."),
    ]
    .map(|(bytes, needed)| {
        let copy = binary.with_file_name(format!("needs {needed}"));
        write(&copy, bytes);
        (copy, needed)
    })
}
