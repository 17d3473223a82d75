//! Drivers that run inside the cluster.

#[path = "../common/scala.rs"]
mod scala;

use std::{
    env, fs,
    io::{BufRead, BufReader, Read},
    process, thread,
    time::Duration,
};

use sparkbridge::{Application, ApplicationStatus, LiveOutput, Submitted, save_result};

use crate::{
    harness::*,
    servers::{Cluster, eventually},
};

/// A case whose program submits to a cluster, or with an argument is the driver there.
macro_rules! on {
    ($cluster:ident, $name:literal, $submitter:expr) => {
        Case {
            name: $name,
            program: |role| if role.is_empty() { $submitter(Cluster::$cluster) } else { drive(role) },
            check: |sandbox| {
                let mut command = sandbox.command("");
                if Cluster::$cluster == Cluster::Yarn {
                    command.env("HADOOP_USER_NAME", "carol");
                }
                if Cluster::$cluster == Cluster::Kerberos {
                    // As with spark-submit, the driver's options do not reach the JVM that submits it.
                    let realm = Cluster::Kerberos.path("krb5.conf");
                    command
                        .env("SPARK_SUBMIT_OPTS", format!("-Djava.security.krb5.conf={}", realm.display()));
                }
                succeed(
                    Cluster::$cluster.configure(&mut command).env("SPARKBRIDGE_JOBS", sandbox.path("jobs")),
                );
            },
        }
    };
}

pub const CASES: &[Case] = &[
    on!(Yarn, "cluster_mode_on_yarn_succeeds", success),
    on!(Yarn, "cluster_mode_on_yarn_fails", failure),
    on!(Yarn, "cluster_mode_on_yarn_is_cancelled", cancelling),
    on!(Standalone, "cluster_mode_on_standalone_succeeds", success),
    on!(Standalone, "cluster_mode_on_standalone_fails", failure),
    on!(Standalone, "cluster_mode_on_standalone_is_cancelled", cancelling),
    on!(Standalone, "cluster_mode_refuses_what_cannot_work", refusals),
    on!(Kerberos, "cluster_mode_with_kerberos_succeeds", success),
    on!(Yarn, "cluster_mode_on_yarn_ends_without_a_session", ends_without_a_session),
    on!(Standalone, "cluster_mode_on_standalone_ends_without_a_session", ends_without_a_session),
    on!(Yarn, "cluster_mode_on_yarn_runs_jars", jars),
    on!(Standalone, "cluster_mode_on_standalone_runs_jars", jars),
    on!(Yarn, "cluster_mode_on_yarn_runs_scripts", scripts),
    on!(Standalone, "cluster_mode_outlives_its_monitor", lost_monitor),
];

const AWKWARD: &str = "it's \"$HOME\" {{PWD}} <LOG_DIR> \\ naïve\nline";

/// The driver's `main`.
fn drive(role: &str) {
    // The source of a program that was written on a laptop.
    let connect =
        || Spark::builder().master("local[2]").config("spark.own", "the program's").connect().unwrap();
    match role {
        "work" => {
            let spark = connect();
            let report = |batch: RecordBatch| -> FunctionResult<RecordBatch> {
                assert_ne!(Task::current()?.executor_id(), "driver");
                Ok(batch)
            };
            let frame = spark.range(0..1000).unwrap().map_batches("id long", report).unwrap();
            frame.create_temp_view("numbers").unwrap();
            println!("sum {}", value(&spark, "select sum(id) from numbers"));
            if spark.conf("spark.kerberos.principal").unwrap().is_some() {
                let in_home = format!("numbers-{}", process::id());
                frame.write().parquet(&in_home).unwrap();
                assert_eq!(spark.read().parquet(&in_home).unwrap().count().unwrap(), 1000);
            }
            if let Some(submitter) = env::var("SPARK_USER").ok().filter(|_| env::var("CONTAINER_ID").is_ok())
            {
                assert_eq!(hadoop_users(&spark), [submitter.as_str(); 2]);
            }
            let keys = ["spark.submit.deployMode", "spark.own", "spark.given.password"];
            let mut seen = keys.map(|key| spark.conf(key).unwrap().unwrap()).to_vec();
            seen.extend(env::args().skip(2).chain([fs::read_to_string("notes.txt").unwrap()]));
            save_result("seen", &seen).unwrap();
        }
        "fail" => {
            let _spark = connect();
            save_result("progress", &3).unwrap();
            eprintln!("Error: the ledger is unbalanced");
            process::exit(7);
        }
        "wait" => {
            let _spark = connect();
            println!("{}", process::id());
            thread::sleep(Duration::from_secs(600));
        }
        "linger" => {
            println!("{}", process::id());
            let signal = env::args().nth(2).unwrap();
            eventually("the test is done", || fs::exists(&signal).unwrap());
        }
        "idle" => print!("nothing to do"),
        "panic" => panic!("no input today"),
        "abort" => {
            eprintln!("Error: past all hope");
            process::abort();
        }
        _ => unreachable!(),
    }
}

fn in_cluster() -> SparkBuilder {
    let builder = Spark::builder().config("spark.submit.deployMode", "cluster").config("spark.cores.max", 1);
    builder.config(format!("spark.sparkbridge.deploy.env.{CASE_VARIABLE}"), env::var(CASE_VARIABLE).unwrap())
}

fn program(role: &str) -> Application {
    Application::program(env::current_exe().unwrap()).args([role]).keep_files()
}

fn printed(output: sparkbridge::Result<LiveOutput>) -> String {
    let mut bytes = Vec::new();
    output.unwrap().so_far().read_to_end(&mut bytes).unwrap();
    text(&bytes)
}

/// What the cluster's manager itself says of the job.
fn state(cluster: Cluster, job: &Submitted) -> String {
    let log = printed(job.stderr());
    let id = log.lines().find(|line| line.starts_with("Submitted ")).unwrap().rsplit(' ').next().unwrap();
    if cluster == Cluster::Standalone {
        let report = cluster.report("/json/");
        let mut drivers = ["activedrivers", "completeddrivers"]
            .into_iter()
            .flat_map(|list| report[list].as_array().unwrap());
        return drivers.find(|driver| driver["id"] == id).unwrap()["state"]
            .as_str()
            .unwrap()
            .replace("FINISHED", "SUCCEEDED");
    }
    let attempts = cluster.report(&format!("/ws/v1/cluster/apps/{id}/appattempts"));
    assert_eq!(attempts["appAttempts"]["appAttempt"].as_array().unwrap().len(), 1, "it ran again");
    cluster.report(&format!("/ws/v1/cluster/apps/{id}"))["app"]["finalStatus"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_failure(cluster: Cluster, job: &Submitted, code: i32, cause: &str) {
    assert_fails(job.wait(), &[cause]);
    assert_eq!((job.status().unwrap(), &*state(cluster, job)), (ApplicationStatus::Failed(code), "FAILED"));
}

/// The driver's process, once it has printed its id. The test clusters run on this machine.
fn driver_process(job: &Submitted) -> String {
    let line = BufReader::new(job.stdout().unwrap()).lines().next();
    format!("/proc/{}", line.unwrap_or_else(|| panic!("{}", printed(job.stderr()))).unwrap())
}

fn success(cluster: Cluster) {
    fs::write(path("cwd/notes.txt"), "shipped").unwrap();
    let builder = in_cluster().config("spark.given.password", AWKWARD).config("spark.files", "notes.txt");
    let id = builder.submit(program("work").args([AWKWARD, ""])).unwrap().id().to_owned();
    let job = Submitted::open(&id).unwrap();
    job.wait().unwrap();
    assert_eq!(printed(job.stdout()), "sum 499500\n");
    let seen: Vec<String> = job.result("seen").unwrap();
    assert_eq!(seen, ["cluster", "the program's", AWKWARD, AWKWARD, "", "shipped"]);
    let log = printed(job.stderr());
    assert!(
        log.contains("Successfully stopped SparkContext") && !log.contains("spark.given.password"),
        "{log}"
    );
    assert_eq!(state(cluster, &job), "SUCCEEDED");
    let mut kept = entries(&path("jobs").join(id));
    kept.sort();
    assert_eq!(kept, ["exit", "lock", "record.json", "results", "stderr", "stdout"]);
}

fn failure(cluster: Cluster) {
    let job = in_cluster().submit(program("fail")).unwrap();
    assert_failure(cluster, &job, 7, "the ledger is unbalanced");
    assert_eq!(job.result::<u32>("progress").unwrap(), 3);
}

fn cancelling(cluster: Cluster) {
    let job = in_cluster().submit(program("wait")).unwrap();
    let process = driver_process(&job);
    // The program is the process that the manager started, and no child of a JVM of its own.
    let status = fs::read_to_string(format!("{process}/status")).unwrap();
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap().trim();
    assert!(!text(&fs::read(format!("/proc/{parent}/cmdline")).unwrap()).contains("ClusterDriver\0"));

    Submitted::open(job.id()).unwrap().cancel().unwrap();
    assert_eq!((job.status().unwrap(), &*state(cluster, &job)), (ApplicationStatus::Cancelled, "KILLED"));
    eventually("the driver has gone", || fs::read_link(format!("{process}/exe")).is_err());
}

fn refusals(_: Cluster) {
    fs::write("job.py", "").unwrap();
    assert_fails(in_cluster().submit(Application::python("job.py")), &["no Python driver", "client mode"]);
    assert_fails(in_cluster().submit(Application::program("/bin/true")), &["uses sparkbridge"]);
    assert_fails(in_cluster().master("k8s://127.0.0.1:1").submit(program("idle")), &["yarn or spark://"]);
    assert_fails(in_cluster().warehouse("tables").submit(program("idle")), &["embedded warehouse"]);
    let misspelt = in_cluster().config("spark.submit.deployMode", "clutser");
    assert_fails(misspelt.submit(program("idle")), &["client or cluster, not clutser"]);
    assert!(Submitted::list().unwrap().is_empty());
}

fn ends_without_a_session(cluster: Cluster) {
    // YARN always passes files this way.
    let shared = in_cluster()
        .config("spark.sparkbridge.deploy.directory", format!("file:{}", path("shared").display()));
    let idle = shared.submit(program("idle")).unwrap();
    idle.wait().unwrap();
    assert_eq!((&*printed(idle.stdout()), &*state(cluster, &idle)), ("nothing to do", "SUCCEEDED"));
    assert!(entries(&path("shared")).is_empty());

    assert_failure(cluster, &in_cluster().submit(program("panic")).unwrap(), 101, "no input today");
    let code = if cluster == Cluster::Standalone { 1 } else { 134 };
    assert_failure(cluster, &in_cluster().submit(program("abort")).unwrap(), code, "past all hope");
}

fn jars(cluster: Cluster) {
    let local = builder().connect().unwrap();
    let jar = Application::jar(scala::legacy_jar(&local)).keep_files();
    local.stop().unwrap();
    let job = in_cluster().submit(jar.clone().args(["squares"])).unwrap();
    job.wait().unwrap();
    assert_eq!((&*printed(job.stdout()), &*state(cluster, &job)), ("14.0\n", "SUCCEEDED"));
    assert_failure(cluster, &in_cluster().submit(jar.args(["fail"])).unwrap(), 1, "the ledger is unbalanced");
}

fn scripts(cluster: Cluster) {
    let script = "import json, os, pathlib, sys\n\
                  from pyspark.sql import SparkSession\n\
                  count = SparkSession.builder.getOrCreate().range(5).count()\n\
                  pathlib.Path(os.environ['SPARKBRIDGE_RESULTS'], 'count.json').write_text(json.dumps(count))\n\
                  sys.exit(10 // int(sys.argv[1]) - 1)\n";
    fs::write("count.py", script).unwrap();
    let submit =
        |divisor| in_cluster().submit(Application::python("count.py").args([divisor]).keep_files()).unwrap();
    let job = submit("10");
    job.wait().unwrap();
    assert_eq!((job.result::<u32>("count").unwrap(), &*state(cluster, &job)), (5, "SUCCEEDED"));
    assert_failure(cluster, &submit("0"), 1, "ZeroDivisionError");
}

fn lost_monitor(cluster: Cluster) {
    let job = in_cluster().submit(program("linger").args([path("done").to_str().unwrap()])).unwrap();
    driver_process(&job);
    let its_command = format!("sparkbridge.Monitor\0{}\0", path("jobs").join(job.id()).display());
    let is_monitor = |id: &String| {
        fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|line| text(&line).contains(&its_command))
    };
    let monitor = entries("/proc".as_ref()).into_iter().find(is_monitor).unwrap();
    // As when the submitter's machine shuts down.
    succeed(process::Command::new("sh").args(["-c", "kill $0", &monitor]));

    assert_fails(job.wait(), &["standalone driver driver-", "may still be running"]);
    assert_fails(job.cancel(), &["may still be running"]);
    assert_eq!((job.status().unwrap(), &*state(cluster, &job)), (ApplicationStatus::Lost, "RUNNING"));
    fs::write(path("done"), "").unwrap();
    eventually("it succeeds alone", || state(cluster, &job) == "SUCCEEDED");
}
