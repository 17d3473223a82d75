//! YARN from a laptop, through an edge node.

#[path = "../common/sshd.rs"]
#[allow(dead_code)]
mod sshd;

use std::{
    env, fs,
    io::{BufRead, BufReader, Read},
    thread,
    time::Duration,
};

use sparkbridge::{Application, ApplicationStatus, Edge, Package, Submitted, Task, save_result};

use crate::{harness::*, servers::Cluster};

pub const CASES: &[Case] = &[
    Case { name: "edge_runs_a_driver_on_the_node", program: client_mode, check: on_yarn },
    Case { name: "edge_runs_and_cancels_a_driver_in_the_cluster", program: cluster_mode, check: on_yarn },
];

fn on_yarn(sandbox: &Sandbox) {
    succeed(Cluster::Yarn.configure(&mut sandbox.command("")).env("SPARKBRIDGE_JOBS", sandbox.path("jobs")));
}

fn drive(role: &str) {
    let spark = Spark::builder().connect().unwrap();
    if role == "wait" {
        println!("{}", spark.conf("spark.app.id").unwrap().unwrap());
        return thread::sleep(Duration::from_secs(600));
    }
    let job = spark.job([Package::file("model.bin")]).unwrap();
    let checked = spark.range(0..10).unwrap().in_job(&job).map_batches("id long", |batch| {
        assert_eq!(fs::read_to_string(Task::current()?.job_dir()?.join("model.bin"))?, "weights");
        Ok(batch)
    });
    let settings = ["spark.master", "spark.submit.deployMode"].map(|key| spark.conf(key).unwrap());
    save_result("seen", &(settings, checked.unwrap().count().unwrap())).unwrap();
}

fn start_node() -> Edge {
    let mut home = String::new();
    let asking = Application::program("/bin/sh").args(["-c", "printf %s \"$SPARK_HOME\""]);
    builder().submit(asking).unwrap().stdout().unwrap().read_to_string(&mut home).unwrap();
    sshd::start(&path(""));
    fs::write(path("home/profile"), format!("{}export SPARK_HOME='{home}'", sshd::profile())).unwrap();
    fs::write("model.bin", "weights").unwrap();
    Edge::new("node").ssh_args(["-F", "../ssh_config"]).profile("profile")
}

fn program(role: &str) -> Application {
    Application::program(env::current_exe().unwrap()).args([role])
}

fn assert_worked(job: Submitted, mode: &str) {
    job.wait().unwrap();
    assert_eq!(job.result::<([String; 2], u64)>("seen").unwrap(), (["yarn", mode].map(String::from), 10));
}

fn client_mode(role: &str) {
    if !role.is_empty() {
        return drive(role);
    }
    let edge = start_node().ship(["model.bin"]);
    assert_worked(Spark::builder().submit_through(&edge, program("work")).unwrap(), "client");
}

fn cluster_mode(role: &str) {
    if !role.is_empty() {
        return drive(role);
    }
    let (edge, builder) = (start_node(), Spark::builder().config("spark.submit.deployMode", "cluster"));
    let case = format!("spark.sparkbridge.deploy.env.{CASE_VARIABLE}");
    let builder = builder.config("spark.files", "model.bin").config(case, env::var(CASE_VARIABLE).unwrap());
    assert_worked(builder.submit_through(&edge, program("work")).unwrap(), "cluster");

    let job = builder.submit_through(&edge, program("wait")).unwrap();
    let id = BufReader::new(job.stdout().unwrap()).lines().next().unwrap().unwrap();
    job.cancel().unwrap();
    assert_eq!(job.status().unwrap(), ApplicationStatus::Cancelled);
    assert_eq!(Cluster::Yarn.report(&format!("/ws/v1/cluster/apps/{id}"))["app"]["state"], "KILLED");

    // A shell stands in for a monitor that ends before the verdict.
    let script = "printf 'YARN application 7' >\"$SPARKBRIDGE_RESULTS/../in-cluster\"";
    let lost =
        Spark::builder().submit_through(&edge, Application::program("file:/bin/sh").args(["-c", script]));
    assert_fails(lost.unwrap().wait(), &["YARN application 7 may still be running"]);
}
