//! The process stays the Rust program's: its signals, output, stacks, exit and locale.

use std::{
    fs,
    hint::black_box,
    os::unix::process::CommandExt,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread,
    time::{Duration, SystemTime},
};

use sparkbridge::arrow::array::{ArrayRef, Int32Array};

use crate::harness::*;

pub const CASES: &[Case] = &[
    Case { name: "signals_reach_the_programs_handlers", program: handle_signals, check: check_signals },
    Case {
        name: "returning_from_main_leaves_nothing",
        program: query_and_return,
        check: check_nothing_is_left,
    },
    Case { name: "text_and_times_ignore_the_locale", program: use_unicode, check: check_under_c_locale },
    case("small_and_deep_stacks_are_safe", use_stacks),
    case("the_jvm_cannot_end_the_process", try_to_exit),
    case("logs_go_to_tracing", capture_logs),
    case("a_worker_runs_constructors_but_not_main", read_statics),
];

static SIGNALS: AtomicU32 = AtomicU32::new(0);

fn handle_signals(when: &str) {
    extern "C" fn count(_: libc::c_int) {
        SIGNALS.fetch_add(1, Ordering::SeqCst);
    }
    let install = || {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler only touches an atomic.
            unsafe { libc::signal(signal, count as *const () as usize) };
        }
    };
    if when == "before" {
        install();
    }
    let spark = builder().connect().unwrap();
    if when == "after" {
        install();
    }
    let slow = spark.range(0..2).unwrap().map_batches("id long", |batch| {
        thread::sleep(Duration::from_millis(1500));
        Ok(batch)
    });
    count_through_rust(&spark, 2);
    let draining = thread::spawn(|| slow.unwrap().count().unwrap());
    thread::sleep(Duration::from_millis(700));
    // SAFETY: no preconditions. As with Ctrl-C, the signals go to this program's own process group.
    unsafe {
        assert_eq!(libc::getpgrp(), libc::getpid());
        libc::kill(0, libc::SIGINT);
        libc::kill(0, libc::SIGTERM);
    }
    assert_eq!(
        (draining.join().unwrap(), count_through_rust(&spark, 5), SIGNALS.load(Ordering::SeqCst)),
        (2, 5, 2)
    );
    std::process::exit(7);
}

fn check_signals(sandbox: &Sandbox) {
    for when in ["before", "after"] {
        let output = sandbox.command(when).process_group(0).output().unwrap();
        assert_eq!(output.status.code(), Some(7), "{}", text(&output.stderr));
    }
}

fn query_and_return(how: &str) {
    fs::create_dir_all(path("events")).unwrap();
    let builder = builder()
        .config("spark.eventLog.enabled", true)
        .config("spark.eventLog.dir", path("events").display());
    let master = if how == "cluster" { "local-cluster[1,2,1024]" } else { "local[2]" };
    let spark = builder.master(master).config("spark.eventLog.rolling.enabled", false).connect().unwrap();
    thread::scope(|scope| {
        for rows in 0..16 {
            let spark = &spark;
            scope.spawn(move || assert_eq!(count_through_rust(spark, rows), rows as u64));
        }
    });
    assert_listens_only_on_loopback();
    // Still running when `main` returns.
    std::mem::forget(spark.sql("select max(hash(id)) from range(9000000000000)").unwrap().stream().unwrap());
    if how == "stop" {
        spark.stop().unwrap();
    }
    fs::write(path("returned"), "").unwrap();
}

fn assert_listens_only_on_loopback() {
    let own: Vec<_> =
        fs::read_dir("/proc/self/fd").unwrap().filter_map(|fd| fs::read_link(fd.ok()?.path()).ok()).collect();
    let table = ["tcp", "tcp6"]
        .map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
        .concat();
    let sockets = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let listening: Vec<_> = sockets
        .filter(|socket| socket[3] == "0A" && own.contains(&format!("socket:[{}]", socket[9]).into()))
        .collect();
    assert!(
        !listening.is_empty() && listening.iter().all(|socket| socket[1].contains("0100007F:")),
        "{listening:?}"
    );
}

fn check_nothing_is_left(sandbox: &Sandbox) {
    for how in ["return", "stop", "cluster"] {
        // Without `-Xcheck:jni`, which prints warnings here about the JDK's and Spark's own native code.
        let output = succeed(sandbox.command(how).env_remove("SPARK_SUBMIT_OPTS"));
        let returned = sandbox.path("returned").metadata().unwrap().modified().unwrap();
        assert!(SystemTime::now() < returned + Duration::from_secs(25), "{how}: the exit hung");
        assert_eq!(text(&output.stdout), "");
        assert!(
            text(&output.stderr).lines().all(|line| line.starts_with("WARNING: ")),
            "{}",
            text(&output.stderr)
        );
        assert_eq!(
            [entries(&sandbox.path("cwd")), entries(&sandbox.path("scratch"))].concat(),
            [""; 0],
            "{how}"
        );
        assert!(entries(&sandbox.path("events")).iter().all(|log| !log.ends_with(".inprogress")));

        // Children inherit the variable that names this sandbox.
        let marker = sandbox.path("").display().to_string();
        let is_child = |pid: &String| {
            fs::read(format!("/proc/{pid}/environ"))
                .is_ok_and(|variables| text(&variables).contains(marker.trim_end_matches('/')))
        };
        assert_eq!(entries("/proc".as_ref()).into_iter().filter(is_child).count(), 0, "{how}");
    }
    assert_eq!(entries(&sandbox.path("events")).len(), 3);
}

fn use_unicode(_: &str) {
    let spark =
        builder().app_name("größe 😀").config("spark.sql.session.timeZone", "Asia/Tokyo").connect().unwrap();
    assert_eq!(spark.conf("spark.app.name").unwrap().unwrap(), "größe 😀");
    let original =
        spark.sql("select '日本 😀' as `é`, date'2024-03-10' d, timestamp'2024-03-10 16:30:00' t").unwrap();
    original.write().parquet(path("données 😀")).unwrap();
    assert!(path("données 😀").is_dir());
    let back = spark.read().parquet(path("données 😀")).unwrap();
    spark
        .create_dataframe(back.map_batches(back.schema().unwrap(), Ok).unwrap().collect().unwrap())
        .unwrap()
        .create_temp_view("t")
        .unwrap();
    let columns =
        ["`é`", "d", "t", "string(t)"].map(|column| value(&spark, &format!("select {column} from t")));
    assert_eq!(columns, ["日本 😀", "2024-03-10", "2024-03-10T07:30:00Z", "2024-03-10 16:30:00"]);
    assert_fails(back.map_batches("a int", |_| Err("échec 😀".into())).unwrap().count(), &["échec 😀"]);
    assert_fails(spark.sql("select `ünknown 😀`"), &["ünknown 😀"]);
}

fn check_under_c_locale(sandbox: &Sandbox) {
    succeed(sandbox.command("").env("LC_ALL", "C").env("TZ", "America/New_York"));
}

fn use_stacks(_: &str) {
    fn recurse(depth: usize) -> usize {
        if depth == 0 {
            0
        } else {
            usize::from(black_box(&[1_u8; 4096])[0]) + black_box(&mut [0; 512])[0] + recurse(depth - 1)
        }
    }
    let spark = builder().connect().unwrap();
    let sum = |terms| format!("select {} from range(1, 2)", vec!["id"; terms].join(" + "));
    thread::scope(|scope| {
        let small = thread::Builder::new().stack_size(256 << 10);
        small.spawn_scoped(scope, || assert_eq!(value(&spark, &sum(500)), "500")).unwrap();
    });
    let nested =
        |depth| format!("select {}length('{}'){}", "(".repeat(depth), "(".repeat(999), ")".repeat(depth));
    assert_fails(spark.sql(&nested(400_000)), &["more than 256 deep"]);
    assert_eq!(value(&spark, &nested(255)), "999");
    // About 6 MiB of the main thread's 8.
    assert_eq!(recurse(1400), 1400);
}

fn try_to_exit(_: &str) {
    let spark = builder().driver_memory("512m").connect().unwrap();
    let run = |query: &str| spark.sql(query).and_then(|frame| frame.collect());
    let error = run("select reflect('java.lang.System', 'exit', int(id)) from range(3, 4)").unwrap_err();
    assert!(error.as_spark().unwrap().jvm_stack().contains("tried to exit"), "{error:?}");
    let error = run("select size(array_repeat(id, 2000000000)) from range(1)").unwrap_err();
    assert!(
        error.as_spark().unwrap().chain().any(|cause| cause.java_class() == "java.lang.OutOfMemoryError"),
        "{error:?}"
    );
    assert_eq!(count_through_rust(&spark, 3), 3);
}

fn capture_logs(_: &str) {
    // The subscriber needs the lock on standard output, which the program holds while it waits for Spark.
    let file = fs::File::create(path("log")).unwrap();
    let after_stdout = move || {
        drop(std::io::stdout().lock());
        file.try_clone().unwrap()
    };
    tracing_subscriber::fmt().with_writer(after_stdout).init();
    let held = std::io::stdout().lock();
    assert_eq!(count_through_rust(&builder().app_name("logged").connect().unwrap(), 3), 3);
    drop(held);
    let arrived = |_| {
        thread::sleep(Duration::from_millis(100));
        fs::read_to_string(path("log")).unwrap().contains("Starting job")
    };
    assert!((0..300).any(arrived));
    let log = fs::read_to_string(path("log")).unwrap();
    let line = log.lines().find(|line| line.contains("Submitted application: logged")).unwrap();
    assert!(
        line.contains("INFO spark:")
            && line.contains("org.apache.spark.SparkContext")
            && !log.contains("DEBUG"),
        "{log}"
    );
}

static SET_IN_MAIN: AtomicU32 = AtomicU32::new(0);
static SET_BY_CONSTRUCTORS: AtomicU32 = AtomicU32::new(0);

extern "C" fn construct() {
    SET_BY_CONSTRUCTORS.fetch_add(1, Ordering::SeqCst);
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = construct;

fn read_statics(_: &str) {
    SET_IN_MAIN.store(1, Ordering::SeqCst);
    let spark = builder().connect().unwrap();
    let seen = || {
        let frame = spark.range(0..1).unwrap().map_batches("n int", |_| {
            let seen = [&SET_IN_MAIN, &SET_BY_CONSTRUCTORS].map(|value| value.load(Ordering::SeqCst) as i32);
            Ok(RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from(seen.to_vec())) as ArrayRef)])?)
        });
        frame.unwrap().create_or_replace_temp_view("seen").unwrap();
        value(&spark, "select collect_list(n) from seen")
    };
    assert_eq!(seen(), if cfg!(debug_assertions) { "[0, 1]" } else { "[1, 1]" });
    for (mode, expected) in [(FunctionMode::Direct, "[1, 1]"), (FunctionMode::Worker, "[0, 1]")] {
        spark.set_conf("spark.sparkbridge.functions", mode).unwrap();
        assert_eq!(seen(), expected);
    }
}
