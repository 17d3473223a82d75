//! What a long-running service relies on.

use std::{
    fs,
    process::{self, Command},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use sparkbridge::{
    Action, Trigger,
    arrow::{
        array::{ArrayRef, Int64Array},
        datatypes::Int64Type,
    },
};

use crate::harness::*;

pub const CASES: &[Case] = &[
    case("a_service_cancels_isolates_and_stays_flat", serve),
    case("a_service_reconnects_after_its_context_dies", reconnect),
    Case { name: "a_rebuilt_program_resumes_a_killed_stream", program: stream_files, check: kill_and_resume },
];

/// One task that never ends.
const ENDLESS: &str = "select max(hash(id)) from range(0, 9000000000000, 1, 1)";

fn active_jobs(spark: &Spark) -> u64 {
    spark.health_check().wait().unwrap().active_jobs
}

fn numbers(values: impl IntoIterator<Item = i64>) -> RecordBatch {
    RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(values)) as ArrayRef)]).unwrap()
}

fn serve(_: &str) {
    let builder = builder().driver_memory("600m").config("spark.sql.catalogImplementation", "in-memory");
    let builder = builder.config("spark.sql.warehouse.dir", path("tables").display());
    fs::create_dir(path("events")).unwrap();
    let builder =
        builder.config("spark.eventLog.enabled", true).config("spark.eventLog.dir", path("events").display());
    let builder =
        builder.config("spark.eventLog.compress", false).config("spark.eventLog.rolling.enabled", false);
    let spark = builder.connect().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    cancel_one_of_two(&spark, &runtime);
    runtime.block_on(serve_32_children(&spark));
    see_each_others_writes(&spark);
    stay_flat(&spark);

    spark
        .range(0..1)
        .unwrap()
        .count_async()
        .job_group("reports", "the daily one")
        .scheduler_pool("slow")
        .wait()
        .unwrap();
    assert_eq!(value(&spark, "select count(*) from range(7)"), "7");
    spark.stop().unwrap();
    let log = fs::read_to_string(path("events").join(&entries(&path("events"))[0])).unwrap();
    let jobs: Vec<_> = log.lines().filter(|line| line.contains("SparkListenerJobStart")).collect();
    let marks = [r#""spark.jobGroup.id":"reports""#, "the daily one", r#""spark.scheduler.pool":"slow""#];
    assert!(jobs.iter().any(|job| marks.iter().all(|mark| job.contains(mark))));
    assert!(marks.iter().all(|mark| !jobs[jobs.len() - 1].contains(mark)), "settings outlived their call");
}

fn cancel_one_of_two(spark: &Spark, runtime: &tokio::runtime::Runtime) {
    let cached = spark.range(0..5).unwrap().cache().unwrap();
    cached.create_temp_view("kept").unwrap();
    assert_eq!(cached.count().unwrap(), 5);
    let endless = spark.sql(ENDLESS).unwrap();
    let (ended, other_ended) = mpsc::channel();
    let other = endless.action(move |frame| Ok(ended.send(frame.collect().is_ok()))).start();
    let jobs_become = |count| eventually(&format!("{count} jobs run"), || active_jobs(spark) == count);
    let check_one_stops = |stop: &dyn Fn(Action<Vec<RecordBatch>>)| {
        jobs_become(1);
        stop(endless.collect_async());
        jobs_become(1);
        // This needs the stopped task's slot.
        assert_eq!(value(spark, "select count(*) from kept"), "5");
        assert!(other_ended.try_recv().is_err() && cached.is_cached().unwrap());
    };
    check_one_stops(&|action| {
        let (handle, running) = (action.cancel_handle(), action.start());
        jobs_become(2);
        handle.cancel();
        assert!(matches!(running.wait(), Err(Error::Cancelled)));
    });
    check_one_stops(&|action| {
        assert!(matches!(action.timeout(Duration::from_secs(1)).wait(), Err(Error::TimedOut)))
    });
    check_one_stops(&|action| {
        let task = runtime.spawn(action);
        runtime.block_on(tokio::task::yield_now());
        jobs_become(2);
        task.abort();
        assert!(runtime.block_on(task).unwrap_err().is_cancelled());
    });
    check_one_stops(&|action| {
        let running = action.job_group("doomed", "").start();
        jobs_become(2);
        spark.cancel_job_group("doomed");
        assert!(matches!(running.wait(), Err(Error::Cancelled)));
    });
    check_one_stops(&|_| {
        let mut stream = endless.stream_async();
        let first = async { tokio::time::timeout(Duration::from_millis(1), stream.next_item()).await };
        assert!(runtime.block_on(first).is_err());
        jobs_become(2);
    });
    check_one_stops(&|_| {
        let child = spark.new_session().unwrap();
        let running = child.sql(ENDLESS).unwrap().collect_async().start();
        jobs_become(2);
        child.stop().unwrap();
        assert!(matches!(running.wait(), Err(Error::SessionStopped { .. })));
    });
    drop(other);
    jobs_become(0);
}

async fn serve_32_children(spark: &Spark) {
    let ticking = Arc::new(AtomicBool::new(true));
    let keep_ticking = ticking.clone();
    let timer = tokio::spawn(async move {
        let (began, mut ticks) = (Instant::now(), 0);
        while keep_ticking.load(Ordering::Relaxed) {
            tokio::time::sleep(Duration::from_millis(50)).await;
            ticks += 1;
        }
        (ticks, began.elapsed())
    });
    let request = |number| {
        let child = spark.action(move |spark| {
            let child = spark.new_session()?;
            child.create_dataframe(numbers([number, 1000]))?.create_temp_view("t")?;
            Ok(child)
        });
        tokio::spawn(async { child.await?.sql_async("select sum(n) from t").await?.collect_async().await })
    };
    for (number, task) in (0..).zip((0..32).map(request).collect::<Vec<_>>()) {
        assert_eq!(
            task.await.unwrap().unwrap()[0].column(0).as_primitive::<Int64Type>().value(0),
            1000 + number
        );
    }
    ticking.store(false, Ordering::Relaxed);
    // A blocked runtime would tick once or twice, however long the queries took.
    let (ticks, time) = timer.await.unwrap();
    assert!(time / ticks < Duration::from_millis(250), "{ticks} ticks in {time:?}");
}

fn see_each_others_writes(spark: &Spark) {
    let child = spark.new_session().unwrap();
    spark.sql("create table counts using parquet as select 1 as n").unwrap();
    let total = |session| value(session, "select sum(n) from counts");
    assert_eq!([total(spark), total(&child)], ["1", "1"]);
    child.sql("insert into counts values (2)").unwrap();
    assert_eq!([total(spark), total(&child)], ["3", "3"]);
    spark.sql("insert overwrite counts values (7)").unwrap();
    assert_eq!(total(&child), "7");
}

fn stay_flat(spark: &Spark) {
    let held = || {
        let gauges = spark.gauges().unwrap();
        [gauges.native_bytes, gauges.rust_references, gauges.sessions]
    };
    eventually("only the first session is left", || held()[0] == 0 && held()[2] == 1);
    let (before, references) = (held(), spark.gauges().unwrap().jvm_references);
    // Each child holds 4 MB of the heap, so keeping them would take more than there is.
    let ballast = "x".repeat(4 << 20);
    for _ in 0..200 {
        let child = spark.new_session().unwrap();
        child.create_dataframe(numbers(0..1000)).unwrap().create_temp_view("t").unwrap();
        child.set_conf("ballast", &ballast).unwrap();
        assert!(held()[0] >= 8000 && held()[2] >= 2);
    }
    eventually("the children have gone", || {
        held() == before && spark.gauges().unwrap().jvm_references <= references
    });
    let gauges = spark.gauges().unwrap();
    assert!(0 < gauges.heap_used_bytes && gauges.heap_used_bytes < gauges.heap_max_bytes);
    assert!(gauges.heap_max_bytes <= 600 << 20 && gauges.jvm_off_heap_bytes > 0);
}

fn reconnect(_: &str) {
    // The master gives up on an application once its executor has died.
    let builder = builder().master("local-cluster[1,1,1024]").config("spark.deploy.maxExecutorRetries", 1);
    let spark = builder.config("spark.my.setting", "kept").connect().unwrap();
    let executor = spark
        .range(0..1)
        .unwrap()
        .dapply("n long", |_| Ok([numbers([std::os::unix::process::parent_id().into()])]));
    let executor = executor.unwrap().head(1).unwrap().column(0).as_primitive::<Int64Type>().value(0);
    assert_eq!(spark.health_check().wait().unwrap().executors, 1);
    succeed(Command::new("sh").args(["-c", &format!("kill -9 {executor}")]));
    eventually("the context has died", || {
        matches!(spark.health_check().wait(), Err(Error::SessionStopped { .. }))
    });
    assert_eq!(spark.gauges().unwrap().sessions, 0);

    let (one, other) = thread::scope(|scope| {
        let other = scope.spawn(|| spark.reconnect().unwrap());
        (spark.reconnect().unwrap(), other.join().unwrap())
    });
    assert_eq!(count_through_rust(&one, 5), 5);
    assert_eq!(other.conf("spark.my.setting").unwrap().unwrap(), "kept");
}

fn kill_and_resume(sandbox: &Sandbox) {
    fs::create_dir(sandbox.path("in")).unwrap();
    for file in 0..4 {
        let lines: String = (0..3000).map(|line| format!("{}\n", file * 3000 + line)).collect();
        fs::write(sandbox.path("in").join(format!("{file}.csv")), format!("n\n{lines}")).unwrap();
    }
    let first = sandbox.command("first").output().unwrap();
    assert_eq!(first.status.code(), None, "{}", text(&first.stderr));
    succeed(&mut sandbox.command("rebuilt"));
}

/// The two runs call functions at different offsets, as two builds would.
fn stream_files(build: &str) {
    let builder = builder().function_mode(FunctionMode::Direct);
    let spark = builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 1000).connect().unwrap();
    let source =
        spark.read_stream().schema("n long").option("maxFilesPerTrigger", 1).csv(path("in")).unwrap();
    let step = if build == "first" {
        source.map_batches("n long", |batch| {
            static BATCHES: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
            // In the middle of the third file.
            if BATCHES.fetch_add(1, Ordering::Relaxed) == 7 {
                Command::new("sh").args(["-c", &format!("kill -9 {}", process::id())]).status()?;
            }
            Ok(batch)
        })
    } else {
        source.dapply("n long", Ok)
    };
    let writer =
        step.unwrap().write_stream().trigger(Trigger::AvailableNow).checkpoint_location(path("checkpoint"));
    let query = writer.parquet(path("out")).unwrap();
    query.await_termination().unwrap();
    assert_eq!(query.recent_progress().unwrap()[0]["batchId"], 2);
    spark.read().parquet(path("out")).unwrap().create_temp_view("out").unwrap();
    assert_eq!(
        value(&spark, "select count(*) || ' ' || count(distinct n) || ' ' || max(n) from out"),
        "12000 12000 11999"
    );
}
