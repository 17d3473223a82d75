//! The clusters that `.ci/clusters` starts.

use std::{
    env, fs,
    io::{Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Cluster {
    /// YARN with the queues `default` and `analytics` and log aggregation, and HDFS.
    Yarn,
    /// The same with Kerberos. Programs log in as `alice`, by keytab.
    Kerberos,
    /// A master and two workers, with RPC authentication and no REST port.
    Standalone,
}

impl Cluster {
    /// A path in the running cluster's directory.
    pub fn path(self, relative: &str) -> PathBuf {
        let name = match self {
            Cluster::Yarn => "yarn",
            Cluster::Kerberos => "kerberos",
            Cluster::Standalone => "standalone",
        };
        let root = env::var_os("SPARKBRIDGE_TEST_CLUSTERS").unwrap_or_else(|| "target/clusters".into());
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(root).join(name);
        assert!(directory.join("ready").exists(), "no cluster is running; run `.ci/clusters start {name}`");
        directory.join(relative)
    }

    /// Sends a program to this cluster by its environment alone, unless it names a master itself.
    pub fn configure(self, command: &mut Command) -> &mut Command {
        command.env("SPARK_CONF_DIR", self.path("spark")).env("SPARK_LOCAL_IP", "127.0.0.1");
        command.env_remove("HADOOP_CONF_DIR").env_remove("YARN_CONF_DIR");
        if self != Cluster::Standalone {
            command.env("HADOOP_CONF_DIR", self.path("hadoop"));
        }
        command
    }

    /// What the cluster's manager says at a path such as YARN's `/ws/v1/cluster/apps` or the master's `/json/`.
    pub fn report(self, path: &str) -> serde_json::Value {
        let reply = self.request("GET", path);
        let (_, body) = reply.split_once("\r\n\r\n").unwrap();
        serde_json::from_str(body).unwrap_or_else(|_| panic!("{reply}"))
    }

    /// Submits the form that the standalone master's page has for killing an application.
    pub fn press_kill(self, application: &str) {
        let page = self.request("GET", "/");
        let mut forms = page.split("<form").skip(1).filter_map(|rest| rest.split("</form>").next());
        let form = forms.find(|form| form.contains(application)).unwrap_or_else(|| panic!("{page}"));
        let attribute = |input: &str, name: &str| {
            Some(input.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0.to_owned())
        };
        let field = |input| Some(format!("{}={}", attribute(input, "name")?, attribute(input, "value")?));
        let fields: Vec<_> = form.split("<input").filter_map(field).collect();
        let reply = self.request("POST", &format!("/app/kill/?{}", fields.join("&")));
        assert!(reply.starts_with("HTTP/1.1 30"), "{reply}");
    }

    fn request(self, method: &str, path: &str) -> String {
        let address = fs::read_to_string(self.path("ready")).unwrap();
        let mut server = TcpStream::connect(address.trim()).unwrap();
        write!(server, "{method} {path} HTTP/1.0\r\nAccept: application/json\r\n\r\n").unwrap();
        let mut reply = String::new();
        server.read_to_string(&mut reply).unwrap();
        reply
    }
}

/// Waits for something that a cluster does in its own time, which may include starting JVMs.
#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    crate::assertions::wait_until(what, Duration::from_secs(180), Duration::from_millis(200), holds)
}
