//! Functions that packages export, on a cluster and called directly. The builds share one cache.

use std::{collections::HashMap, thread};

use sparkbridge::{Exported, Library, arrow::datatypes::DataType};

use super::*;

#[allow(dead_code)]
#[path = "../../../examples/ship_package.rs"]
mod ship_package;

pub const CASE: Case = case("packages_export_functions", program);

fn quickly(package: Package) -> Package {
    package
        .profile("dev")
        .cargo_args(["--config=profile.dev.debug=false"])
        .build_cache(env!("CARGO_TARGET_TMPDIR"))
}

/// Each version is a crate of the same name, in the same place.
fn load(spark: &Spark, version: u32) -> Library {
    let manifest = format!(
        "[package]\nname = 'exporting'\nedition = '2024'\n[dependencies]\n\
         sparkbridge = {{ path = {:?}, default-features = false }}",
        env!("CARGO_MANIFEST_DIR")
    );
    write(path("exporting/Cargo.toml"), manifest);
    let code = format!("const VERSION: i64 = {version};\n{}", include_str!("crates/exporting.rs"));
    write(path("exporting/src/lib.rs"), code);
    write(path("model.bin"), format!("model {version}"));
    let job =
        spark.job([quickly(Package::source(path("exporting"))), Package::file(path("model.bin"))]).unwrap();
    assert_fails(job.library("model.bin"), &["it has `exporting`"]);
    job.library("exporting").unwrap()
}

fn program(_: &str) {
    let spark = cluster(2, 1).connect().unwrap();
    let counter = spark.counter().unwrap();
    let counting = tasks(&spark, 4, 2).map_batches_with("id long", &counter, |counter, batch| {
        counter.add(1);
        Ok(batch)
    });
    let cached = counting.unwrap().cache().unwrap();
    assert_eq!(cached.count().unwrap(), 4);

    let library = load(&spark, 1);
    functions(&spark, &library);
    for (how, signal) in [("abort", "SIGABRT"), ("overflow", "stack overflow")] {
        assert_fails(tasks(&spark, 1, 1).apply_with(&library, "misbehave", &how).unwrap().count(), &[signal]);
    }
    versions(&spark, library);
    example(&spark);
    assert_eq!((cached.count().unwrap(), counter.value().unwrap()), (4, 2));
    let home = value(&spark, "select reflect('java.lang.System', 'getenv', 'SPARK_HOME')");
    let scala_job = crate::scala::legacy_jar(&spark);
    spark.stop().unwrap();
    stock_applications(Path::new(&home), &scala_job);

    let spark = builder().function_mode(FunctionMode::Direct).connect().unwrap();
    let library = spark.load(Package::library(path("libkept.so"))).unwrap();
    functions(&spark, &library);
    library.register_udfs().unwrap();
    assert_eq!(value(&spark, "select pid()"), std::process::id().to_string());
    let kept = tasks(&spark, 3, 1).apply(&library, "lenient").unwrap().collect().unwrap();
    spark.stop().unwrap();
    assert_eq!(array_value_to_string(kept[0].column(0), 2).unwrap(), "2");
}

fn functions(spark: &Spark, library: &Library) {
    let (one, long) = (tasks(spark, 1, 1), DataType::Int64);
    assert_eq!(library.functions().len(), 9);
    let no_arguments = Exported::Udf { arguments: vec![], result: long, deterministic: false };
    assert_eq!(library.functions()["pid"], no_arguments);
    assert_fails(one.apply(library, "absent"), &["`absent`", "`lenient`"]);
    assert_fails(one.apply(library, "pid"), &["Library::udf"]);
    assert_fails(library.udf("shape"), &["DataFrame::apply"]);

    let shaped = |how: &str| one.apply_with(library, "shape", &how).unwrap();
    assert_eq!(texts(shaped("swapped").select([expr("lo || ' ' || hi")])), ["1 9"]);
    assert_fails(shaped("wide").count(), &["expected: lo Int32 not null, hi Int32", "lo Int64"]);
    assert_fails(shaped("extra").count(), &["more"]);
    assert_fails(shaped("null").count(), &["`lo`", "null"]);
    assert_fails(one.apply(library, "shape").unwrap().count(), &["context"]);

    let misbehaving = |how: &str| one.apply_with(library, "misbehave", &how).unwrap().count();
    assert_fails(misbehaving("err"), &["::misbehave at", file!(), "partition 0", "no\\0good"]);
    assert_fails(misbehaving("panic"), &["panicked at src/lib.rs:", "out of range"]);
    assert_eq!(misbehaving("print").unwrap(), 1);
    let failing_input =
        spark.sql("select cast(raise_error('bad input') as long) + id id from range(1)").unwrap();
    assert_fails(failing_input.apply(library, "lenient").unwrap().count(), &["bad input"]);

    let mixed = spark.sql(
        "select nullif(id % 2 = 0, true) flag, nullif('é' || id, 'é4') text, cast(id / 7 as decimal(38, 10)) amount,
        if(id = 5, null, array('a' || id, null)) list, named_struct('a', int(id), 'b', id > 4) pair,
        map('k' || id, id / 2) lookup, timestamp_micros(id) time, null nothing from range(0, 10, 1, 1)",
    );
    let mixed = mixed.unwrap();
    let as_json = |frame: DataFrame| texts(frame.select([expr("to_json(struct(*))")]));
    assert_eq!(as_json(mixed.apply(library, "sliced").unwrap()), as_json(mixed.clone())[3..7]);

    let names = spark.broadcast(HashMap::from([(1_i64, "one".to_owned())])).unwrap();
    let context = (names, spark.per_worker::<String>().unwrap(), spark.counter().unwrap());
    let look_up = library.udf_with("look_up", &context).unwrap();
    assert_eq!(texts(tasks(spark, 3, 2).select([look_up.call(["id"])])), ["", "hello one", ""]);
    assert_eq!(context.2.value().unwrap(), 3);
    let too_short = tasks(spark, 3, 1).select([library.udf("too_short").unwrap().call(["id"])]);
    assert_fails(too_short.unwrap().collect(), &["1 values for 3 rows"]);
}

fn versions(spark: &Spark, first: Library) {
    let libraries = [first, load(spark, 2)];
    let run = |version: usize| {
        let library = &libraries[version - 1];
        let plus = library.udf("plus_version").unwrap();
        assert_eq!(texts(tasks(spark, 1, 1).select([plus.call(["id"])])), [version.to_string()]);
        // Stopping early must leave the job's workers fit for the next task.
        for _ in 0..5 {
            assert_eq!(
                texts(tasks(spark, 900_000_000, 1).apply(library, "lenient").unwrap().limit(1)),
                ["0"]
            );
        }
        let lines = texts(tasks(spark, 8, 8).apply(library, "whereabouts"));
        let place = |line: &String| {
            let (process, directory) =
                line.strip_prefix(&format!("{version}\tmodel {version}\t"))?.split_once('\t')?;
            Some([Path::new("/proc").join(process), directory.into()])
        };
        lines.iter().flat_map(|line| place(line).expect(line)).collect::<Vec<_>>()
    };
    let (first, second) = thread::scope(|scope| {
        let first = scope.spawn(|| run(1));
        let second = run(2);
        (first.join().unwrap(), second)
    });
    assert!(first.iter().all(|place| !second.contains(place)), "{first:?} {second:?}");
    fs::copy(second[1].join("exporting/library.so"), path("libkept.so")).unwrap();

    libraries[1].write_jar(path("functions.jar")).unwrap();

    let both = libraries.each_ref().map(|library| library.udf("plus_version").unwrap().call(["id"]));
    let [one, two] = both;
    assert_eq!(texts(tasks(spark, 1, 1).select([one * 10 + two])), ["12"]);
    let [older, _newer] = libraries;
    drop(older);
    eventually("the first job's workers and directories go", || first.iter().all(|place| !place.exists()));
    assert!(second[1].exists());
}

fn example(spark: &Spark) {
    let people = ship_package::with_heights(spark, quickly(ship_package::package())).unwrap();
    let figure = |formula: &str| texts(people.select([expr(formula)]))[0].parse::<f64>().unwrap();
    assert!((figure("avg(height)") - 170.0).abs() < 0.3 && (figure("stddev(height)") - 8.0).abs() < 0.3);
    assert!((figure("avg(double(abs(height - 170) < 8))") - 0.683).abs() < 0.02);
}

fn stock_applications(spark_home: &Path, scala_job: &Path) {
    write(path("stock_job.py"), include_str!("stock_job.py"));
    fs::rename(path("functions.jar"), path("cwd/functions.jar")).unwrap();
    let printed = text(&succeed(spark_submit(spark_home).arg("../stock_job.py")).stdout);
    let directory = Path::new(printed.lines().find(|line| line.ends_with(".dir")).unwrap());
    eventually("the executor deletes the package", || !directory.exists());

    fs::copy(scala_job, path("cwd/job.jar")).unwrap();
    let printed = text(&succeed(spark_submit(spark_home).args(["job.jar", "call a package"])).stdout);
    assert_eq!(printed.lines().last(), Some(&*(2..30_002).sum::<i64>().to_string()));
}

fn spark_submit(spark_home: &Path) -> Command {
    let mut submit = Command::new(spark_home.join("bin/spark-submit"));
    submit.args(["--master", "local-cluster[1,1,1024]", "--jars", "functions.jar"]);
    for setting in [
        "spark.sql.extensions=org.apache.spark.sql.sparkbridge.Extensions",
        "spark.sql.shuffle.partitions=2",
        "spark.task.maxFailures=1",
        "spark.ui.enabled=false",
        "spark.driver.host=127.0.0.1",
    ] {
        submit.args(["--conf", setting]);
    }
    submit
        .env("SPARK_HOME", spark_home)
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .env("SPARK_LOCAL_HOSTNAME", "localhost");
    submit
}
