//! SPYT, YTsaurus's own client, against a mock proxy on loopback that runs the executors which it is asked for.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use sparkbridge::{Application, Package, Task};

use crate::harness::*;

pub const CASES: &[Case] = &[
    Case { name: "ytsaurus_runs_an_embedded_session", program: embedded, check: with_spyt },
    Case { name: "ytsaurus_runs_a_submitted_program", program: submitted, check: with_spyt },
    Case { name: "ytsaurus_discovers_a_standalone_cluster", program: discovered, check: with_spyt },
    Case { name: "kubernetes_masters_pass_through", program: kubernetes, check: with_spyt },
];

const REQUIREMENTS: [&str; 2] = ["ytsaurus-spyt==2.11.2", "ytsaurus-client==0.13.55"];
const TOKEN: &str = "token-of-the-mock";
const DISCOVERY_PATH: &str = "//home/ada/cluster";

/// SPYT's scripts cannot have a space in its path.
static PACKAGES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(REQUIREMENTS.join("-").replace("==", "-"));
    if !folder.exists() {
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile", "--target"]).arg(draft.path());
        succeed(pip.args(REQUIREMENTS));
        fs::rename(draft.path(), &folder).unwrap();
    }
    folder
});

/// Nothing of the user's may lead SPYT to a real cluster.
fn with_spyt(sandbox: &Sandbox) {
    let mut command = sandbox.command("");
    let is_theirs = |name: &String| {
        ["YT_", "SPYT_", "SPARK_YT_", "SPARK_CONF_DIR", "KUBERNETES_"]
            .iter()
            .any(|start| name.starts_with(start))
            || name.to_lowercase().ends_with("_proxy")
    };
    for name in env::vars().map(|(name, _)| name).filter(is_theirs) {
        command.env_remove(name);
    }
    let search_path = format!("{}:{}", PACKAGES.join("bin").display(), env::var("PATH").unwrap());
    command.env("PYTHONPATH", &*PACKAGES).env("PATH", search_path).env("SPARK_LOCAL_IP", "127.0.0.1");
    command.env("YT_TOKEN", TOKEN).env("YT_USER", "ada").env("YT_CONFIG_PATH", "/dev/null");
    command.env("KUBECONFIG", sandbox.path("absent")).env("SPARKBRIDGE_JOBS", sandbox.path("jobs"));
    // SPYT's newest Spark is then found or installed.
    if env::var("SPARKBRIDGE_SPARK_VERSION").is_ok_and(|version| version.as_str() >= "4.3") {
        command.env_remove("SPARKBRIDGE_SPARK_VERSION");
    }
    let jars = env::var_os("SPARK_HOME").map(|home| entries(&Path::new(&home).join("jars")));
    if jars.is_some_and(|jars| jars.iter().any(|jar| jar.starts_with("spark-core_2.13-4.3"))) {
        command.env_remove("SPARK_HOME");
    }
    succeed(&mut command);
}

struct Proxy {
    process: Child,
    folder: tempfile::TempDir,
    address: String,
}

impl Proxy {
    fn start() -> Proxy {
        let mut home = String::new();
        let asking = Application::program("/bin/sh").args(["-c", "printf %s \"$SPARK_HOME\""]);
        let job = small().master("ytsaurus://127.0.0.1:1").submit(asking).unwrap();
        job.stdout().unwrap().read_to_string(&mut home).unwrap();

        let (folder, mut python) = (tempfile::tempdir().unwrap(), Command::new("python3"));
        python
            .arg("-B")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clusters/yt_proxy"))
            .arg(folder.path());
        let process =
            python.env("SPARK_HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut proxy = Proxy { process, folder, address: String::new() };
        proxy.address = proxy.answer();
        assert!(proxy.address.starts_with("127.0.0.1:"));
        proxy
    }

    fn answer(&mut self) -> String {
        BufReader::new(self.process.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }

    fn order(&mut self, order: &str) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{order}\n").as_bytes()).unwrap();
        assert_eq!(self.answer(), "done");
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    fn master(&self) -> String {
        format!("ytsaurus://{}", self.address)
    }

    fn operation(&self) -> serde_json::Value {
        serde_json::from_str(&self.read("spec.json")).unwrap()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\n{}", self.read("requests"), self.read("job-0/output"));
        }
        // This closes its input first.
        self.process.wait().unwrap();
    }
}

fn small() -> SparkBuilder {
    let java = text(&succeed(Command::new("sh").args(["-c", "realpath \"$(command -v java)\""])).stdout);
    let java_home = env::var("JAVA_HOME").unwrap_or_else(|_| java.replace("/bin/java\n", ""));
    let builder = Spark::builder().install_if_missing().num_executors(1).executor_memory("512m");
    [
        ("spark.ytsaurus.java.home", java_home.as_str()),
        // SPYT's settings would push metrics to a port that is not the mock's.
        ("spark.metrics.conf", "/dev/null"),
        ("spark.ytsaurus.metrics.enabled", "false"),
        ("spark.ytsaurus.rpc.job.proxy.enabled", "false"),
        ("spark.ytsaurus.executor.state.poll.interval", "1s"),
        ("spark.ytsaurus.executor.operation.shutdown.delay", "0"),
        ("spark.ui.enabled", "false"),
        ("spark.driver.port", "0"),
        ("spark.blockManager.port", "0"),
        ("spark.sql.shuffle.partitions", "1"),
    ]
    .into_iter()
    .fold(builder, |builder, (key, value)| builder.config(key, value))
}

/// Sums a `yt:` file through a Rust function that needs a package.
fn work(spark: &Spark) -> String {
    fs::write(path("model.bin"), "weights").unwrap();
    let job = spark.job([Package::file(path("model.bin"))]).unwrap();
    let numbers = spark.read().schema("n long").csv("yt:///data/numbers.csv").unwrap();
    let checked = numbers.in_job(&job).map_batches("n long", |batch| {
        assert_eq!(fs::read_to_string(Task::current()?.job_dir()?.join("model.bin"))?, "weights");
        Ok(batch)
    });
    checked.unwrap().create_temp_view("checked").unwrap();
    value(spark, "select sum(n) from checked")
}

fn embedded(_: &str) {
    let mut proxy = Proxy::start();
    assert_fails(small().master("ytsaurus://").connect(), &["YT_PROXY"]);
    assert_fails(small().master(proxy.master()).spark_version("4.3").connect(), &["Spark 4.2 at most"]);
    assert_fails(small().master(proxy.master()).conf_dir(path("cwd")).connect(), &["SPYT's conf directory"]);

    let builder = small().master(proxy.master()).queue("research").executor_cores(2);
    // SPYT skips uploading plain paths that begin as the sandbox's does.
    fs::write(path("note.txt"), "uploaded").unwrap();
    let builder = builder.config("spark.files", path("note.txt").display());
    let spark = builder.config("spark.local.dir", path("scratch").display()).connect().unwrap();
    assert_eq!(proxy.read("job-0/note.txt"), "uploaded");
    assert_eq!(work(&spark), "42");
    let (operation, maps) = (proxy.operation(), fs::read_to_string("/proc/self/maps").unwrap());
    let task = &operation["tasks"]["executor"];
    assert_eq!(
        serde_json::json!([
            operation["pool"],
            operation["secure_vault"]["YT_TOKEN"],
            task["job_count"],
            task["cpu_limit"]
        ]),
        serde_json::json!(["research", TOKEN, 1, 2])
    );
    assert!(task["command"].as_str().unwrap().contains("-Xmx512m"));
    assert!(entries(&proxy.folder.path().join("job-0")).iter().any(|name| name.starts_with("sparkbridge-")));
    let has_own_archive =
        env::var("SPARK_SUBMIT_OPTS").is_ok_and(|options| options.contains("SharedArchiveFile"));
    assert_eq!(maps.contains("/archive/"), !has_own_archive);

    fs::write("local.txt", "here").unwrap();
    let local = format!("file:{}", path("cwd/local.txt").display());
    assert_eq!(spark.read().text(local).unwrap().count().unwrap(), 1);

    // SPYT answers this with `System.exit`.
    proxy.order("abort");
    assert_fails(spark.range(0..9).and_then(|ids| ids.count()), &["stopped"]);
    assert_fails(spark.sql("select 1"), &["executors being stopped"]);
}

fn submitted(role: &str) {
    if role == "program" {
        let spark = Spark::builder().connect().unwrap();
        return sparkbridge::save_result("sum", &work(&spark)).unwrap();
    }
    let proxy = Proxy::start();
    // Without an extension, it would be taken for Python if it were spark-submit's primary resource.
    let program = Application::program(env::current_exe().unwrap()).args(["program"]);
    let builder = small().master("ytsaurus://").config("spark.hadoop.yt.proxy", &proxy.address);
    let job = builder.config("spark.ytsaurus.pool", "batch").submit(program).unwrap();
    job.wait().unwrap();
    assert_eq!(job.result::<String>("sum").unwrap(), "42");
    assert_eq!(proxy.operation()["pool"], "batch");
    assert!(proxy.read("requests").contains("CompleteOperation"));

    fs::write("script.py", "import pyspark\npyspark.SparkContext().stop()").unwrap();
    let builder = small().submit_args(["--master", &proxy.master(), "--queue", "scripts"]);
    builder.submit(Application::python("script.py")).unwrap().wait().unwrap();
    assert_eq!(proxy.operation()["pool"], "scripts");
    assert!(proxy.read("job-1/script.py").contains("SparkContext"));
}

fn discovered(role: &str) {
    if role == "program" {
        assert_fails(
            small().ytsaurus_cluster("//home/nobody").connect(),
            &["cannot find a Spark cluster at //home/nobody"],
        );
        assert_fails(small().ytsaurus_cluster(DISCOVERY_PATH).master("local").connect(), &["use one"]);
        let script = r#"grep '^spark.master=spark' "$SPARKBRIDGE_RESULTS/../settings" && [ "$SPARK_YT_TOKEN" = "$YT_TOKEN" ]"#;
        let checking = Application::program("/bin/sh").args(["-c", script]);
        small().ytsaurus_cluster(DISCOVERY_PATH).submit(checking).unwrap().wait().unwrap();
        let spark = small().ytsaurus_cluster(DISCOVERY_PATH).connect().unwrap();
        assert!(spark.conf("spark.master").unwrap().unwrap().starts_with("spark://127.0.0.1:"));
        assert_eq!([spark.conf("spark.hadoop.yt.user").unwrap().unwrap(), work(&spark)], ["ada", "42"]);
        return;
    }
    let mut proxy = Proxy::start();
    proxy.order("standalone");
    succeed(Command::new(env::current_exe().unwrap()).arg("program").env("YT_PROXY", &proxy.address));
}

fn kubernetes(_: &str) {
    let proxy = Proxy::start();
    let builder = Spark::builder().install_if_missing().master(format!("k8s://http://{}", proxy.address));
    let builder =
        builder.config("spark.kubernetes.driver.pod.name", "driver").config("spark.ui.enabled", false);
    assert_fails(
        builder.config("spark.kubernetes.namespace", "team").connect(),
        &["External scheduler cannot be instantiated"],
    );
    assert!(proxy.read("requests").contains("GET /api/v1/namespaces/team/pods/driver"));
}
