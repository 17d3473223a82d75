//! A Thrift metastore from Spark's own jars, and stock spark-sql as its other client.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::harness::*;

/// These JVMs are short-lived, so compiling well would only cost time.
const QUICK: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

pub struct Server {
    spark_home: PathBuf,
    process: Child,
    replies: BufReader<ChildStdout>,
    pub uri: String,
}

fn java(class_path: &[PathBuf]) -> Command {
    let java = env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
    let mut command = Command::new(java);
    command.args(QUICK).arg("-cp").arg(env::join_paths(class_path).unwrap()).current_dir(path("server"));
    command
}

impl Server {
    pub fn start(spark_home: PathBuf) -> Server {
        fs::create_dir(path("server")).unwrap();
        fs::write(path("server/Metastore.scala"), include_str!("Metastore.scala")).unwrap();
        let class_path = [spark_home.join("jars/*"), path("server")];
        succeed(java(&class_path).args(["scala.tools.nsc.Main", "-usejavacp", "Metastore.scala"]));
        let mut process = java(&class_path)
            .args(["-Dhive.metastore.schema.verification=false", "-Ddatanucleus.schema.autoCreateAll=true"])
            .arg(format!("-Dhive.metastore.warehouse.dir={}", path("served").display()))
            .arg("Metastore")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut server = Server { spark_home, process, replies, uri: String::new() };
        server.command("stop");
        server
    }

    /// `start`, `stop`, or `set TABLE KEY=VALUE...`.
    pub fn command(&mut self, command: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut lines = (&mut self.replies).lines().map(Result::unwrap);
        let port = lines.find_map(|line| line.strip_prefix("port ").map(str::to_owned));
        self.uri = format!("thrift://127.0.0.1:{}", port.expect("the metastore has ended"));
    }

    /// What stock spark-sql prints for a script, given the sandbox's conf directory.
    pub fn spark_sql(&self, script: &str) -> String {
        let scratch = path("server/scratch");
        let mut command = Command::new(self.spark_home.join("bin/spark-sql"));
        command
            .args(["--master", "local[1]", "--conf", "spark.ui.enabled=false", "-S", "-e", script])
            .args(["--conf", "spark.sql.shuffle.partitions=1", "--hiveconf"])
            .arg(format!("hive.exec.scratchdir={}", scratch.display()))
            .env("SPARK_SUBMIT_OPTS", QUICK.join(" "))
            .env("SPARK_HOME", &self.spark_home)
            .env("SPARK_CONF_DIR", path("conf"))
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .current_dir(path("server"));
        text(&succeed(&mut command).stdout)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It ends when its input does, which waiting closes.
        self.process.wait().unwrap();
    }
}
