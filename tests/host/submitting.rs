//! Applications that run by themselves.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read},
    process::Command,
    time::Duration,
};

use sparkbridge::{Application, ApplicationStatus, Submitted};

use crate::{harness::*, scala::legacy_jar};

pub const CASES: &[Case] = &[
    Case {
        name: "jars_scripts_and_programs_are_submitted",
        program: submit_each_kind,
        check: with_own_records,
    },
    Case {
        name: "a_submitted_application_outlives_its_submitter",
        program: hand_over,
        check: with_own_records,
    },
];

fn with_own_records(sandbox: &Sandbox) {
    succeed(sandbox.command("").env("SPARKBRIDGE_JOBS", sandbox.path("jobs")));
}

const AWKWARD: &str = "it's = é\\ $HOME\n#2";

const SCRIPT: &str = r#"
import json, os, sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
with open(os.path.join(os.environ["SPARKBRIDGE_RESULTS"], "seen.json"), "w") as file:
    json.dump([sys.argv[1], spark.conf.get("spark.my.secret"), os.environ["SPARK_LOCAL_IP"], spark.conf.get("spark.hadoop.hive.metastore.uris")], file)
spark.sql("select no_such_column")
"#;

fn submit_each_kind(role: &str) {
    if role == "program" {
        let spark = Spark::builder().config("spark.my.own", "kept").connect().unwrap();
        let settings =
            ["spark.master", "spark.my.secret", "spark.my.own"].map(|key| spark.conf(key).unwrap());
        sparkbridge::save_result("seen", &(settings, count_through_rust(&spark, 4), legacy_jar(&spark)))
            .unwrap();
        return;
    }
    let builder =
        builder().master("local[1]").config("spark.my.secret", AWKWARD).config("spark.my.own", "overridden");
    let program =
        builder.submit(Application::program(env::current_exe().unwrap()).args(["program"])).unwrap();
    program.wait().unwrap();
    let (settings, count, jar): ([String; 3], u64, String) = program.result("seen").unwrap();
    assert_eq!((settings, count), (["local[1]", AWKWARD, "kept"].map(String::from), 4));
    let id = program.id().to_owned();
    drop(program);
    assert_fails(Submitted::open(&id), &["no job"]);

    fs::write(path("the script.py"), SCRIPT).unwrap();
    let with_tables = builder
        .clone()
        .metastore("thrift://127.0.0.1:1")
        .config("spark.sql.catalogImplementation", "in-memory");
    let script = with_tables.submit(Application::python(path("the script.py")).args([AWKWARD])).unwrap();
    let failing = builder.submit(Application::jar(&jar).args(["fail"])).unwrap();
    assert_fails(failing.wait(), &["status 1", "IllegalStateException: the ledger is unbalanced"]);
    assert_fails(script.wait(), &["the script.py\", line 8", "UNRESOLVED_COLUMN"]);
    assert_eq!(
        script.result::<[String; 4]>("seen").unwrap(),
        [AWKWARD, AWKWARD, "127.0.0.1", "thrift://127.0.0.1:1"]
    );
    assert_eq!((failing.status().unwrap(), failing.exit_code()), (ApplicationStatus::Failed(1), Some(1)));
    assert!(!entries(&path("jobs").join(script.id())).contains(&"settings".to_owned()));
    assert_fails(builder.submit(Application::jar("absent.jar")), &["absent.jar"]);
    assert_fails(
        builder.submit_args(["--deploy-mode", "cluster"]).submit(Application::jar(&jar)),
        &["cluster deploy mode needs the master yarn", "local[1]"],
    );
    assert_eq!(Submitted::list().unwrap().len(), 2);
}

/// A shell stands in for the application: none of this depends on what runs.
fn hand_over(role: &str) {
    let shell = |script: &str| Application::program("/bin/sh").args(["-c", script]);
    if role == "submitter" {
        let job = builder().app_name("slow").submit(shell("sleep 1000 & echo $!; wait")).unwrap();
        return print!("{}", job.id());
    }
    let job = Submitted::open(&text(&run_again("submitter").stdout)).unwrap();
    let mut output = BufReader::new(job.stdout().unwrap()).lines();
    let grandchild = format!("/proc/{}/stat", output.next().unwrap().unwrap());
    assert!(job.name() == "slow" && !job.wait_for(Duration::from_millis(100)).unwrap());
    assert_fails(Submitted::open(job.id()).unwrap().clean(), &["still running"]);
    job.cancel().unwrap();
    assert!(matches!(job.wait(), Err(Error::Cancelled)) && output.next().is_none());
    eventually("its children have ended", || {
        fs::read_to_string(&grandchild).map_or(true, |stat| stat.contains(") Z"))
    });

    let lost = builder().submit(shell("kill -9 0")).unwrap();
    assert_fails(lost.wait(), &["before it could leave a status"]);
    let kept = builder().submit(shell("echo done >&2").keep_files()).unwrap();
    kept.wait().unwrap();
    let (id, mut printed) = (kept.id().to_owned(), String::new());
    drop(kept);

    // Submitting deletes what ended more than a week ago.
    succeed(
        Command::new("touch")
            .args(["-d", "8 days ago"])
            .args([job.id(), &id].map(|id| path("jobs").join(id))),
    );
    builder().submit(shell("")).unwrap().wait().unwrap();
    assert_eq!(Submitted::list().unwrap().iter().map(Submitted::id).collect::<Vec<_>>(), [lost.id(), &id]);
    Submitted::open(&id).unwrap().stderr().unwrap().read_to_string(&mut printed).unwrap();
    assert_eq!(printed, "done\n");

    let record = path("jobs").join(&id).join("record.json");
    fs::write(
        &record,
        r#"{"format": 1, "name": "first", "submitted_at": "2027-01-02T03:04:05Z", "keep": true}"#,
    )
    .unwrap();
    assert_eq!(Submitted::open(&id).unwrap().submitted_at().timestamp(), 1_798_859_045);
    fs::write(&record, r#"{"format": 2}"#).unwrap();
    assert_fails(Submitted::open(&id), &["format 2", "upgrade"]);
    assert_fails(Submitted::open("../jobs"), &["no job"]);
}
