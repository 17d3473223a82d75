//! YARN with HDFS.

use std::{fs, net::TcpListener};

use serde_json::Value;
use sparkbridge::args;

use crate::{
    harness::*,
    hdfs::{self, Hdfs},
    servers::Cluster::{self, Kerberos, Yarn},
    workload::*,
};

pub const CASES: &[Case] = &[
    Case { name: "yarn_runs_a_program_with_nothing_installed", program: plain, check: check_plain },
    Case { name: "yarn_with_kerberos_logs_in_by_keytab", program: kerberos, check: check_kerberos },
    Case { name: "yarn_scales_and_kills_an_application", program: scaled_and_killed, check: on_yarn },
    Case { name: "yarn_settings_that_cannot_work_are_named", program: refused, check: check_refused },
];

fn on_yarn(sandbox: &Sandbox) {
    succeed(Yarn.configure(&mut sandbox.command("")));
}

fn report(cluster: Cluster, id: &str) -> Value {
    cluster.report(&format!("/ws/v1/cluster/apps/{id}"))["app"].take()
}

/// Spark's own jars travel with the application, and the site files are split between both variables.
fn check_plain(sandbox: &Sandbox) {
    for (directory, file) in
        [("hadoop", "core-site.xml"), ("hadoop", "hdfs-site.xml"), ("yarn", "yarn-site.xml")]
    {
        write(sandbox.path(directory).join(file), fs::read(Yarn.path("hadoop").join(file)).unwrap());
    }
    let mut command = command_without(sandbox, Yarn, &["spark.yarn.jars", "spark.master"], "");
    command.env("HADOOP_CONF_DIR", sandbox.path("hadoop")).env("YARN_CONF_DIR", sandbox.path("yarn"));
    succeed(command.env("HADOOP_USER_NAME", "carol"));
}

fn plain(_: &str) {
    let builder = unplaced().master("yarn-client").queue("analytics").warehouse(path("warehouse"));
    let sized =
        builder.num_executors(2).executor_cores(2).executor_memory("576m").executor_memory_overhead("192m");
    let spark = sized.connect().unwrap();
    await_executors(&spark, 2);
    let id = application_id(&spark);
    let report = report(Yarn, &id);
    assert!(report["queue"].as_str().unwrap().ends_with("analytics"), "{report}");
    // The application master has one core and 640 MB.
    let granted =
        ["runningContainers", "allocatedVCores", "allocatedMB"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(granted, [3, 1 + 2 * 2, 640 + 2 * (576 + 192)]);
    hdfs::run(spark, Yarn, "carol");

    // The warehouse follows the program back to one machine.
    let local = unplaced().master("local[1]").warehouse(path("warehouse")).connect().unwrap();
    assert_eq!(value(&local, "select count(*) from totals"), "3");
    assert!(!Hdfs::of(&local).exists(&format!(".sparkStaging/{id}")));
}

fn check_kerberos(sandbox: &Sandbox) {
    let mut command = command_without(sandbox, Kerberos, &["spark.kerberos"], "");
    succeed(command.env("KRB5CCNAME", sandbox.path("no ticket")));
}

fn kerberos(_: &str) {
    let with_keytab = |file| unplaced().kerberos("alice@SPARKBRIDGE.TEST", Kerberos.path(file));
    assert_fails(with_keytab("absent.keytab").connect(), &["absent.keytab", "does not exist"]);
    assert_fails(with_keytab("bob.keytab").connect(), &["key for the principal", "alice@", "bob.keytab"]);
    hdfs::run(with_keytab("alice.keytab").warehouse(path("warehouse")).connect().unwrap(), Kerberos, "alice");
    // The login has ended with its session.
    assert!(matches!(assert_fails(unplaced().connect(), &["Kerberos login", "kinit"]), Error::Launch(_)));
}

fn scaled_and_killed(_: &str) {
    let spark = unplaced()
        .dynamic_allocation(0..=1)
        .config("spark.executor.instances", 0)
        .config("spark.dynamicAllocation.executorIdleTimeout", "3s")
        .config("spark.yarn.am.clientModeExitOnError", true)
        .connect()
        .unwrap();
    write(path("model"), "weights");
    let job = spark.job([Package::file(path("model"))]).unwrap();
    let read = spark.range(0..1).unwrap().in_job(&job).map_batches("_1 string, _2 string", |_| {
        let task = Task::current()?;
        let model = fs::read_to_string(task.job_dir()?.join("model"))?;
        Ok(sparkbridge::rows_to_batch(&[(model, task.executor_id().to_owned())])?)
    });
    let read = read.unwrap();
    // An executor that starts after another job has ended must not ask for that job's files.
    drop(spark.job([Package::file(path("model"))]).unwrap());
    for executor in ["1", "2"] {
        await_executors(&spark, 0);
        assert_eq!(read.collect_as::<(String, String)>().unwrap(), [("weights".into(), executor.into())]);
    }

    let id = application_id(&spark);
    let error = interrupted_by(&spark, || kill(&spark, &id));
    for error in [error, read.count().unwrap_err()] {
        assert!(
            matches!(&error, Error::SessionStopped { cause: Some(cause) } if cause.contains("KILLED")),
            "{error}"
        );
        assert!(error.to_string().contains("over its budget"), "{error}");
    }
    let again = spark.reconnect().unwrap();
    assert_ne!(application_id(&again), id);
    assert_eq!(count_through_rust(&again, 10), 10);
}

/// As `yarn application -kill` does.
fn kill(spark: &Spark, id: &str) {
    let class = |name: &str| spark.jvm().class(&format!("org.apache.hadoop.yarn.{name}")).unwrap();
    let client = class("client.api.YarnClient").call("createYarnClient", []).unwrap();
    client.call("init", args![class("conf.YarnConfiguration").construct([]).unwrap()]).unwrap();
    client.call("start", []).unwrap();
    let id = class("api.records.ApplicationId").call("fromString", args![id]).unwrap();
    // The session may stop before this returns.
    let outcome = client.call("killApplication", args![id, "over its budget"]);
    assert!(matches!(outcome, Ok(_) | Err(Error::SessionStopped { .. })), "{outcome:?}");
}

fn check_refused(sandbox: &Sandbox) {
    on_yarn(sandbox);
    succeed(Yarn.configure(&mut sandbox.command("must be set")).env_remove("HADOOP_CONF_DIR"));
    succeed(
        Yarn.configure(&mut sandbox.command("no yarn-site.xml"))
            .env("HADOOP_CONF_DIR", sandbox.path("absent")),
    );
}

fn refused(complaint: &str) {
    if !complaint.is_empty() {
        // No client can be made with this setting, so nothing ever goes to Hadoop's default address.
        let unstartable = unplaced().config("yarn.ipc.rpc.class", "Absent");
        assert_fails(unstartable.connect(), &[complaint, "HADOOP_CONF_DIR"]);
        return;
    }
    assert_fails(unplaced().queue("nowhere").connect(), &["unknown queue", "nowhere"]);
    assert_fails(unplaced().executor_memory("64g").connect(), &["executor memory", "4096 MB"]);
    assert_fails(unplaced().master("yarn-cluster").connect(), &["deploy mode"]);

    let vacated = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let unreachable = unplaced().config("yarn.resourcemanager.address", &vacated).connect();
    assert!(matches!(assert_fails(unreachable, &["cannot reach", &vacated]), Error::Launch(_)));

    // With one machine, tables are local even though Hadoop's default is HDFS.
    let local = unplaced().master("local[1]").warehouse(path("warehouse")).connect().unwrap();
    local.sql("create table here using parquet as select 1 id").unwrap();
    assert!(path("warehouse/tables/here").is_dir());
    local.stop().unwrap();
    assert_fails(
        unplaced().warehouse(path("warehouse")).connect(),
        &["keeps its tables on this machine", "hdfs:"],
    );
}
