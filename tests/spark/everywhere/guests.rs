//! Existing jars and scripts inside the session.

#[path = "../../../examples/hand_over/main.rs"]
#[allow(dead_code)]
mod hand_over;

use std::{fs, thread, time::Duration};

use sparkbridge::{Application, Result};

use crate::{scala::legacy_jar, support::*};

/// A session with the view `input` and the Rust function `twice`.
fn host() -> Result<Spark> {
    let session = spark().new_session()?;
    session
        .create_dataframe(batch([("id", array(Int64Array::from(vec![1, 2, 3])))]))?
        .create_temp_view("input")?;
    session.udf(|number: i64| number * 2)?.register("twice")?;
    Ok(session)
}

#[test]
fn a_jar_added_later_works_from_any_thread() -> Result<()> {
    let (session, directory) = (spark().new_session()?, tempfile::tempdir().unwrap());
    let copy = directory.path().join("legacy.jar");
    fs::copy(legacy_jar(spark()), &copy).unwrap();
    session.add_jar(&copy)?;
    fs::write(&copy, "spoilt").unwrap();
    assert_fails(session.add_jar(&copy), &["is no jar"]);
    assert_fails(session.add_jar("absent.jar"), &["absent.jar"]);
    let on_new_thread = thread::spawn(move || -> Result<_> {
        session.register_java_function("backwards", "legacy.Reverse", None)?;
        session.register_java_function("square", "legacy.Square", None)?;
        session.register_scala_function("shout", session.jvm().class("legacy.Calls")?.field("shout")?)?;
        assert_fails(session.register_java_function("no", "legacy.Point", None), &["neither"]);
        let words = session.read().format("legacy").load_source()?;
        Ok(rows(&words.select_expr(["shout(backwards(word))", "square(bigint(length(word)))"])?))
    });
    assert_eq!(on_new_thread.join().unwrap()?, ["1DROW|25", "2DROW|25"]);
    Ok(())
}

#[test]
fn a_jars_main_shares_the_session_and_cannot_end_it() -> Result<()> {
    let session = host()?;
    let jar = Application::jar(legacy_jar(spark()));
    // Only Scala 2.13's compiler writes a manifest.
    let jar = if spark_is_at_least("4") { jar } else { jar.main_class("legacy.Job") };
    let run = |command: &str| session.run(jar.clone().args([command]));
    run("sum")?.check()?;
    assert_eq!(rows(&session.table("output")?), ["12"]);
    assert_eq!(session.conf("spark.sql.session.timeZone")?.unwrap(), "Asia/Kolkata");
    assert_eq!([run("exit")?.code(), run("halt on a thread")?.code()], [3, -4]);
    let failed = run("fail")?;
    assert_eq!(failed.code(), 1);
    assert_fails(failed.check(), &["the ledger is unbalanced"]);
    assert_fails(
        session.run(Application::jar(legacy_jar(spark())).main_class("legacy.Point")),
        &["no public static main"],
    );
    assert_eq!(session.table("input")?.count()?, 3);
    Ok(())
}

const SCRIPT: &str = r#"
import sys, time
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession
import helper

context = SparkContext(conf=SparkConf().setMaster("yarn").setAppName("old style"))
spark = SparkSession.builder.getOrCreate()
if sys.argv[1] == "wait":
    time.sleep(1000)
total = spark.sql("select twice(id) from input").rdd.map(lambda row: helper.add_one(row[0])).sum()
spark.sql(f"select {total} as total").createOrReplaceTempView("output")
spark.stop()
if sys.argv[1] == "it's text; $HOME":
    sys.exit(3)
"#;

#[test]
fn a_pyspark_script_shares_the_session_and_cannot_end_it() -> Result<()> {
    let (session, directory) = (host()?, tempfile::tempdir().unwrap());
    let file = |name: &str, text: &str| {
        fs::write(directory.path().join(name), text).unwrap();
        directory.path().join(name)
    };
    let job = Application::python(file("the job.py", SCRIPT))
        .py_files([file("helper.py", "add_one = lambda n: n + 1")]);
    assert_eq!(session.run(job.clone().args(["it's text; $HOME"]))?.code(), 3);
    assert_eq!(rows(&session.table("output")?), ["15"]);
    file("helper.py", "add_one = lambda n: n + 2");
    assert_fails(session.run(job.clone()), &["helper.py has changed"]);
    file("helper.py", "add_one = lambda n: n + 1");
    let failed = session.run(Application::python(file("bad.py", "print('noise')\n{}['missing key']")))?;
    assert_fails(failed.check(), &["status 1", "bad.py\", line 2", "KeyError: 'missing key'"]);
    let waiting = session.action(move |session| session.run(job.args(["wait"])));
    assert!(matches!(waiting.timeout(Duration::from_secs(1)).wait(), Err(Error::TimedOut)));
    assert_eq!(session.table("input")?.count()?, 3);
    Ok(())
}

#[test]
fn the_hand_over_example_keeps_every_value() -> Result<()> {
    let [from_scala, from_rust, from_python] =
        hand_over::run(&spark().new_session()?)?.map(|frame| rows(&frame));
    assert_eq!(from_scala, ["9007199254740993|Zoë|19.99", "2|NULL|0.05", "3||NULL"]);
    assert_eq!(from_rust, ["9007199254740993|Zoë|19.99|Z", "2|NULL|0.05|NULL", "3||NULL|"]);
    assert_eq!(from_python, from_rust);
    Ok(())
}
