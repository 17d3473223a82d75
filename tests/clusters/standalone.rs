//! A standalone master with two workers.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    os::unix::process::parent_id,
    path::{Path, PathBuf},
    process,
};

use sparkbridge::{Counter, arrow::datatypes::Int64Type};

use crate::{
    harness::*,
    servers::{Cluster::Standalone, eventually},
    workload::*,
};

/// Spark asks the master for a minute.
pub const CASES: &[Case] = &[
    Case { name: "standalone_results_are_exact_when_processes_are_killed", program: killing, check },
    Case { name: "standalone_turns_away_a_wrong_secret", program: wrong_secret, check },
];

const ROWS: i64 = 200_000;

fn check(sandbox: &Sandbox) {
    succeed(Standalone.configure(&mut sandbox.command("")));
}

/// Kills `victim` if nothing has yet made `note`, and leaves this worker's id there.
fn kill_once(note: &Path, victim: u32) {
    if File::create_new(note).is_ok() {
        fs::write(note, process::id().to_string()).unwrap();
        // SAFETY: `kill` has no preconditions.
        unsafe { libc::kill(victim as i32, libc::SIGKILL) };
        loop {
            std::thread::park();
        }
    }
}

/// Passes on its rows. Well into two of the partitions, when it has already returned batches, it kills a process.
fn dangerous((notes, counter): &(PathBuf, Counter), batch: RecordBatch) -> FunctionResult {
    assert_eq!(fs::read_to_string(Task::current()?.job_dir()?.join("model"))?, "weights");
    counter.add(batch.num_rows() as i64);
    let ids = batch["id"].as_primitive::<Int64Type>().values();
    for (id, name, victim) in [(ROWS / 2 - 1, "worker", process::id()), (ROWS - 1, "executor", parent_id())] {
        if ids.contains(&id) {
            kill_once(&notes.join(name), victim);
        }
    }
    Ok(batch)
}

fn killing(_: &str) {
    let spark = unplaced().config("spark.sql.execution.arrow.maxRecordsPerBatch", 5000).connect().unwrap();
    assert_eq!(spark.conf("spark.authenticate").unwrap().unwrap(), "true");
    await_executors(&spark, 2);
    let id = application_id(&spark);
    let on_workers = || ["worker-1", "worker-2"].map(|worker| Standalone.path(worker).join("work").join(&id));
    assert!(on_workers().iter().all(|directory| directory.is_dir()));

    write(path("model"), "weights");
    let job = spark.job([Package::file(path("model"))]).unwrap();
    let ids = spark.sql(&format!("select * from range(0, {ROWS}, 1, 4)")).unwrap().in_job(&job);
    // Rows on their way to this process are lost first, and then a shuffle's files.
    for (round, shuffled) in [("collect", false), ("gapply", true)] {
        let (notes, counter) = (path(round), spark.counter().unwrap());
        fs::create_dir(&notes).unwrap();
        let passed = ids.map_batches_with("id long", &(notes.clone(), counter.clone()), dangerous).unwrap();
        let mut found: Vec<i64> = if shuffled {
            let keyed = passed.with_column("key", expr("id % 7")).unwrap().group_by(["key"]);
            keyed.gapply("id long", |_, group| Ok(group.project(&[0])?)).unwrap().collect_as().unwrap()
        } else {
            passed.collect_as().unwrap()
        };
        if shuffled {
            found.sort();
        }
        assert!(found.iter().copied().eq(0..ROWS), "{round} gave {} rows", found.len());
        assert_eq!(counter.value().unwrap(), ROWS, "{round}");
        for name in ["worker", "executor"] {
            let worker = fs::read_to_string(notes.join(name)).unwrap().parse().unwrap();
            eventually("the worker has ended", || !is_running(worker));
        }
        await_executors(&spark, 2);
    }
    let executors: BTreeSet<_> = on_workers().iter().flat_map(|directory| entries(directory)).collect();
    assert_eq!(executors.len(), 4, "{executors:?}");

    let error = interrupted_by(&spark, || Standalone.press_kill(&id));
    assert!(error.to_string().contains("Master removed our application: KILLED"), "{error}");
    eventually("the session has stopped", || !spark.is_active());
    assert_fails(spark.sql("select 1"), &["has stopped", "KILLED"]);
    let left = || {
        on_workers()
            .iter()
            .flat_map(|directory| paths_under(directory, "sparkbridge-file-"))
            .collect::<Vec<_>>()
    };
    eventually("the workers hold none of the job's files", || left().is_empty());
}

fn wrong_secret(_: &str) {
    let refused = unplaced().config("spark.authenticate.secret", "a guess").connect();
    assert!(matches!(
        assert_fails(refused, &["spark://127.0.0.1", "spark.authenticate.secret"]),
        Error::Launch(_)
    ));
}
