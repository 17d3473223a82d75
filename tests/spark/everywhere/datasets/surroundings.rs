//! Jobs, caches, broadcast values, per-worker set-up and counters.

use std::{collections::HashMap, fs, path::PathBuf, thread};

use crate::support::*;

#[test]
fn handles_work_in_fused_steps_and_a_cache_runs_them_once() {
    let names = spark().broadcast(HashMap::from([(1, "one".to_owned()), (2, "two".to_owned())])).unwrap();
    let (suffix, unknown) = (spark().per_worker::<String>().unwrap(), spark().counter().unwrap());
    let named = spark().parallelize([1, 7, 2, 8, 9]).unwrap().flat_map_with(
        &(names, unknown.clone()),
        |(names, unknown), id: i32| {
            unknown.add(i64::from(!names.contains_key(&id)));
            Ok(names.get(&id).cloned())
        },
    );
    let shouted = named
        .unwrap()
        .map_with(&suffix, |suffix, name| Ok(name + suffix.get_or_init(|| Ok("!".to_owned()))?));
    let cached = shouted.unwrap().cache().unwrap();
    assert_eq!(unknown.value().unwrap(), 0);
    assert_eq!(cached.collect().unwrap(), ["one!", "two!"]);
    assert_eq!(cached.map(|name| name.len()).reduce(|left, right| left + right).unwrap(), Some(8));
    assert_eq!(unknown.value().unwrap(), 3);
    cached.unpersist().unwrap();
    assert_eq!((cached.count().unwrap(), unknown.value().unwrap()), (2, 6));
}

#[test]
fn each_step_reads_its_own_jobs_files() {
    fn read(mut seen: Vec<(String, PathBuf)>) -> FunctionResult<Vec<(String, PathBuf)>> {
        let directory = Task::current()?.job_dir()?;
        seen.push((fs::read_to_string(directory.join("model.bin"))?, directory));
        Ok(seen)
    }
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.bin");
    let jobs = ["one", "two"].map(|text| {
        fs::write(&path, text).unwrap();
        spark().job([Package::file(&path)]).unwrap()
    });
    let in_turn = |first: usize, second: usize| {
        let once = spark().parallelize([vec![], vec![]]).unwrap().in_job(&jobs[first]).unwrap().try_map(read);
        assert_fails(once.in_job(&jobs[second]), &["try_map at", "stored()"]);
        let twice = once.stored().unwrap().in_job(&jobs[second]).unwrap().try_map(read);
        twice.collect().unwrap().concat().into_iter().unzip::<_, _, String, Vec<_>>()
    };
    let (forwards, backwards) = thread::scope(|scope| {
        let other = scope.spawn(|| in_turn(1, 0));
        (in_turn(0, 1), other.join().unwrap())
    });
    assert_eq!([forwards.0, backwards.0], ["onetwoonetwo", "twoonetwoone"]);
    drop(jobs);
    eventually("the jobs' directories are gone", || {
        !forwards.1.iter().chain(&backwards.1).any(|path| path.exists())
    });
}
