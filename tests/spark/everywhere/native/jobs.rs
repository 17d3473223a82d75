//! Each kind of function in a job, stopped early, and run for its effects.

use std::{fs, path::PathBuf};

use sparkbridge::{Counter, Job};

use super::{calling, sorted};
use crate::support::*;

fn job_with(model: &str) -> Job {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("model.bin"), model).unwrap();
    spark().job([Package::file(directory.path().join("model.bin"))]).unwrap()
}

fn model() -> FunctionResult<String> {
    Ok(fs::read_to_string(Task::current()?.job_dir()?.join("model.bin"))?)
}

#[test]
fn each_kind_reads_its_own_jobs_files() {
    let one = sql("select * from range(0, 1, 1, 1)");
    // Each job's handle is dropped at once, so only the plan keeps it.
    let scalar = spark().udf(model).unwrap();
    let table = spark().udtf(["rows"], || [model()]).unwrap().in_job(&job_with("table")).unwrap();
    let aggregate = spark().udaf(|| (), |(): &mut ()| (), |(), ()| (), |()| model()).unwrap();
    let calls = ["a", "b"].map(|text| scalar.in_job(&job_with(text)).unwrap().call_without_arguments());
    let selected = one.select(calls.into_iter().chain([table.call_without_arguments()])).unwrap();
    let aggregated =
        one.agg([aggregate.in_job(&job_with("aggregate")).unwrap().call_without_arguments()]).unwrap();
    let groups = one.in_job(&job_with("groups")).group_by(["id"]);
    let applied =
        groups.gapply("m string", |_, _| Ok(batch([("m", array(StringArray::from(vec![model()?])))])));
    let all = selected.cross_join(&aggregated).unwrap().cross_join(&applied.unwrap()).unwrap();
    drop((table, selected, aggregated, groups));
    // Long enough for a job that was wrongly released to be deleted.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(rows(&all), ["a|b|table|aggregate|groups"]);
}

#[test]
fn a_name_keeps_its_job_until_no_session_has_it() {
    let directory = || FunctionResult::Ok(Task::current()?.job_dir()?.to_string_lossy().into_owned());
    let parent = spark().new_session().unwrap();
    parent.udf(directory).unwrap().in_job(&job_with("kept")).unwrap().register("job_dir").unwrap();
    let child = parent.new_session().unwrap();
    parent.sql("drop temporary function job_dir").unwrap();
    assert_fails(parent.sql("select job_dir()"), &["job_dir"]);

    let path = PathBuf::from(rows(&child.sql("select job_dir()").unwrap()).remove(0));
    child.sql("create temporary view unrelated as select 1").unwrap();
    assert_eq!(fs::read_to_string(path.join("model.bin")).unwrap(), "kept");
    child.udf(|| 0).unwrap().register("job_dir").unwrap();
    eventually("the job's directory has gone", || !path.exists());
}

#[test]
fn a_limit_stops_each_kind_early() {
    let ids = sql("select * from range(0, 1000000000000, 1, 1)");
    let doubled = ids.filter(spark().udf(|id: i64| id > 1500).unwrap().call(["id"])).unwrap();
    assert_eq!(rows(&doubled.limit(1).unwrap()), ["1501"]);
    let endless =
        sql("select 5L as id").group_by(["id"]).gapply_stream("id long", |key, _| Ok(std::iter::repeat(key)));
    assert_eq!(rows(&endless.unwrap().limit(2).unwrap()), ["5", "5"]);
}

#[test]
fn foreach_partition_runs_once_for_each_partition() {
    let (directory, ids) =
        (tempfile::tempdir().unwrap(), sql("select * from range(0, 4500, 1, 3) where id < 3000"));
    let record = |directory: PathBuf, partition: Partition| {
        let rows = partition.map(|batch| Ok(batch?.num_rows())).sum::<FunctionResult<usize>>()?;
        Ok(fs::write(directory.join(fastrand::u64(..).to_string()), format!("{}{rows}", model()?))?)
    };
    ids.in_job(&job_with("n=")).foreach_partition_with(&directory.path().to_owned(), record).unwrap();
    let records = spark().read().text(directory.path()).unwrap();
    assert_eq!(sorted(&records), ["n=0", "n=1500", "n=1500"]);
    assert_fails(
        ids.foreach_partition(|_| Err("no sink".into())),
        &["no sink", &format!("foreach_partition at {}", file!())],
    );
}

#[test]
fn counters_count_in_calls_by_batch_and_by_row() {
    let counter = spark().counter().unwrap();
    let counted = spark()
        .udf_with(&counter, |counter: &Counter, x: i64| {
            counter.add(1);
            x
        })
        .unwrap();
    let query = "select {f}(id), transform(array(id, id), x -> {f}(x)) from range(0, 10, 1, 2)";
    assert_eq!(rows(&calling(&[("f", &counted)], query).unwrap()).len(), 10);
    assert_eq!(counter.value().unwrap(), 30);
}

#[test]
fn each_kind_reports_how_its_function_ended() {
    /// An abort would end the test run if the function ran directly.
    fn die<T>() -> T {
        assert!(place() != Place::Direct, "no worker");
        std::process::abort()
    }
    let one = sql("select * from range(0, 1, 1, 1)");
    let (table, aggregate) = (
        spark().udtf(["n"], |_: i64| die::<Vec<i32>>()),
        spark().udaf(|| 0, |_: &mut i32, _: i64| die::<()>(), |_, _| (), |n| n),
    );
    let outcomes = [
        ("udf", one.select([spark().udf(|_: i64| die::<i32>()).unwrap().call(["id"])])),
        ("udtf", one.select([table.unwrap().call(["id"])])),
        ("udaf", one.agg([aggregate.unwrap().call(["id"])])),
        ("gapply", one.group_by(["id"]).gapply("id long", |_, _| die())),
    ];
    let reason = if place() == Place::Direct { "no worker" } else { "SIGABRT" };
    for (kind, frame) in outcomes {
        assert_fails(frame.unwrap().collect(), &[reason, &format!("{kind} at {}", file!()), "partition 0"]);
    }
}
