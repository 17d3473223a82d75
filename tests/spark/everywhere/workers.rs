//! The processes that functions run in.

use std::{collections::HashSet, env, fs, hint::black_box, path::PathBuf, process, thread};

use crate::support::*;

fn process_id() -> RecordBatch {
    batch([("pid", array(Int64Array::from(vec![i64::from(process::id())])))])
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

#[test]
fn functions_run_where_they_should_and_workers_are_reused() {
    let frame =
        sql("select * from range(0, 100000, 1, 1)").map_batches("pid long", |_| Ok(process_id())).unwrap();
    // Stopping early must leave the worker fit for the next task.
    let pids: HashSet<_> = (0..25).flat_map(|_| longs(&frame.limit(1).unwrap().collect().unwrap())).collect();
    assert_eq!(pids.contains(&process::id().into()), place() == Place::Direct);
    assert!(pids.len() < 15, "{pids:?}");
}

#[test]
fn a_function_that_dies_fails_only_its_query() {
    fn recurse(depth: u64) -> u64 {
        if black_box(depth) == u64::MAX { 0 } else { black_box([depth; 100])[7] + recurse(depth + 1) }
    }
    let frame = sql("select * from range(0, 1, 1, 1)");
    if place() != Place::Direct {
        let aborting = frame.map_batches("id long", |_| {
            std::io::Write::write_all(&mut std::io::stderr(), b"last words\n")?;
            process::abort()
        });
        assert_fails(aborting.unwrap().collect(), &["SIGABRT", "partition 0", "last words", file!()]);
        let overflowing = frame.map_batches("id long", |batch| Ok(batch.slice(recurse(0) as usize, 0)));
        assert_fails(overflowing.unwrap().collect(), &["stack overflow"]);
        assert_fails(
            frame.map_batches("id long", |_| process::exit(0)).unwrap().collect(),
            &["exited with status 0"],
        );
    }
    // Megabytes of stack are there everywhere.
    let deep =
        frame.map_batches("id long", |batch| Ok(batch.slice(black_box(&[0_u8; 3 << 20])[9].into(), 1)));
    assert_eq!(rows(&deep.unwrap()), ["0"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_is_the_first_to_be_killed_for_memory() {
    let score = sql("select * from range(0, 1, 1, 1)").map_batches("score string", |_| {
        let score = fs::read_to_string("/proc/self/oom_score_adj")?;
        Ok(batch([("score", array(StringArray::from(vec![score.trim()])))]))
    });
    let own = fs::read_to_string("/proc/self/oom_score_adj").unwrap();
    assert_eq!(rows(&score.unwrap()), [if place() == Place::Direct { own.trim() } else { "1000" }]);
}

#[test]
fn a_cancelled_function_stops() {
    let directory = tempfile::tempdir().unwrap();
    let marker = directory.path().join("pid");
    let endless = sql("select * from range(0, 9000000000000, 1, 1)").dapply_with(
        "id long",
        &marker,
        |marker: PathBuf, partition| {
            fs::write(marker.with_extension("new"), process::id().to_string())?;
            fs::rename(marker.with_extension("new"), &marker)?;
            // A worker is killed. A direct call can only be told, through its input.
            while place() != Place::Direct {
                thread::park();
            }
            partition.for_each(drop);
            fs::remove_file(marker)?;
            Ok(Vec::<RecordBatch>::new())
        },
    );
    let stream = endless.unwrap().stream().unwrap();
    eventually("the function starts", || marker.exists());
    drop(stream);
    eventually("the function stops", || !fs::read_to_string(&marker).is_ok_and(|pid| is_running(&pid)));
}

#[test]
fn a_workers_children_are_ordinary_programs() {
    let spawning = sql("select * from range(0, 1, 1, 1)").map_batches("listing string", |_| {
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
        let listing = process::Command::new(program).arg("--list").output()?.stdout;
        Ok(batch([("listing", array(StringArray::from(vec![String::from_utf8(listing)?])))]))
    });
    assert!(rows(&spawning.unwrap())[0].contains("a_workers_children_are_ordinary_programs"));
}
