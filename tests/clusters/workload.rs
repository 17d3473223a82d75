//! What the programs for each cluster share.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{harness::*, servers::Cluster};

/// The sandbox's program, on `cluster`, without those of its settings whose keys start with one of `left_out`.
pub fn command_without(sandbox: &Sandbox, cluster: Cluster, left_out: &[&str], argument: &str) -> Command {
    let settings = fs::read_to_string(cluster.path("spark/spark-defaults.conf")).unwrap();
    let kept: Vec<_> =
        settings.lines().filter(|line| !left_out.iter().any(|key| line.starts_with(key))).collect();
    write(sandbox.path("conf/spark-defaults.conf"), kept.join("\n"));
    let mut command = sandbox.command(argument);
    cluster.configure(&mut command).env("SPARK_CONF_DIR", sandbox.path("conf"));
    command
}

/// It names no master.
pub fn unplaced() -> SparkBuilder {
    Spark::builder().install_if_missing().config("spark.local.dir", path("scratch").display())
}

pub fn application_id(spark: &Spark) -> String {
    spark.conf("spark.app.id").unwrap().unwrap()
}

pub fn await_executors(spark: &Spark, count: u64) {
    crate::servers::eventually(&format!("there are {count} executors"), || {
        spark.health_check().wait().is_ok_and(|health| health.executors == count)
    });
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

/// The paths under `directory` with a part that starts with `prefix`. Some may go while they are listed.
pub fn paths_under(directory: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory).into_iter().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.into_path())
        .collect()
}

/// A zombie does not count: nothing may be there to reap it.
pub fn is_running(process: u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

/// Starts a query whose function never returns, and has the cluster `end` the application under it.
/// Returns the query's error, once the function's worker has gone.
pub fn interrupted_by(spark: &Spark, end: impl FnOnce()) -> Error {
    let note = path("stuck worker");
    let stuck = spark.range(0..1).unwrap().map_batches_with("id long", &note, |note, _| {
        fs::write(note, std::process::id().to_string())?;
        loop {
            std::thread::park();
        }
    });
    let running = stuck.unwrap().count_async().start();
    let worker = || fs::read_to_string(&note).ok()?.parse().ok();
    crate::servers::eventually("the function runs", || worker().is_some());
    end();
    let error = running.wait().unwrap_err();
    crate::servers::eventually("the worker has ended", || !is_running(worker().unwrap()));
    error
}
