//! Describes a session before it starts.

use std::{fmt, ops::RangeInclusive, path::PathBuf};

use super::{runtime, session::Spark};
use crate::{
    error::Result,
    launch::{DISCOVERY_KEY, Plan, Request},
};

pub(super) const FUNCTION_MODE_KEY: &str = "spark.sparkbridge.functions";

/// Where Rust functions run in local mode. On a cluster they always run in workers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FunctionMode {
    /// On Spark's task threads, inside this process. The default in release builds.
    Direct,
    /// In worker processes, as on a cluster. The default in debug builds and with `panic = "abort"`.
    Worker,
}

impl fmt::Display for FunctionMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == FunctionMode::Direct { "direct" } else { "worker" })
    }
}

/// Settings for a session, made by [`Spark::builder`]. They take precedence over `spark-defaults.conf`.
#[derive(Clone, Default)]
#[must_use]
pub struct SparkBuilder {
    pub(crate) request: Request,
}

impl SparkBuilder {
    /// Sets any Spark property. A key that does not start with `spark.` is Hadoop's or Hive's.
    pub fn config(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        let key = key.into();
        // spark-submit would drop it.
        let key = if key.starts_with("spark.") { key } else { format!("spark.hadoop.{key}") };
        let value = value.to_string();
        // Spark has dropped these spellings.
        if let ("spark.master", Some(mode @ ("client" | "cluster"))) =
            (key.as_str(), value.strip_prefix("yarn-"))
        {
            return self.master("yarn").config("spark.submit.deployMode", mode);
        }
        self.request.config.insert(key, value);
        self
    }

    /// Where tasks run: `local[2]`, `spark://host:7077`, `yarn` (or `yarn-client`). The default is `local[*]`.
    pub fn master(self, master: impl ToString) -> Self {
        self.config("spark.master", master)
    }

    /// The name that the cluster shows. The default is the executable's.
    pub fn app_name(self, name: impl ToString) -> Self {
        self.config("spark.app.name", name)
    }

    /// The heap of this process's JVM, such as `4g`. It cannot change once the JVM has started.
    pub fn driver_memory(self, size: impl ToString) -> Self {
        self.config("spark.driver.memory", size)
    }

    /// Each executor's heap, such as `8g`.
    pub fn executor_memory(self, size: impl ToString) -> Self {
        self.config("spark.executor.memory", size)
    }

    /// Each executor's memory beside its heap, such as `2g`. Its Rust workers live in this.
    pub fn executor_memory_overhead(self, size: impl ToString) -> Self {
        self.config("spark.executor.memoryOverhead", size)
    }

    /// How many tasks each executor runs at once.
    pub fn executor_cores(self, cores: u32) -> Self {
        self.config("spark.executor.cores", cores)
    }

    /// How many executors to ask YARN or Kubernetes for.
    pub fn num_executors(self, count: u32) -> Self {
        self.config("spark.executor.instances", count)
    }

    /// Lets the number of executors follow the work, within `executors`.
    pub fn dynamic_allocation(self, executors: RangeInclusive<u32>) -> Self {
        self.config("spark.dynamicAllocation.enabled", true)
            .config("spark.dynamicAllocation.minExecutors", executors.start())
            .config("spark.dynamicAllocation.maxExecutors", executors.end())
    }

    /// The YARN queue.
    pub fn queue(self, name: impl ToString) -> Self {
        self.config("spark.yarn.queue", name)
    }

    /// Logs in to Kerberos for this session, and lets Spark renew the login. Without it, `kinit`'s ticket is used.
    pub fn kerberos(self, principal: impl ToString, keytab: impl Into<PathBuf>) -> Self {
        self.config("spark.kerberos.principal", principal)
            .config("spark.kerberos.keytab", keytab.into().display())
    }

    /// Adds jars, by path or URL, to the driver and the executors.
    pub fn jars(self, jars: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.append("spark.jars", jars)
    }

    /// Adds Maven packages, as `group:artifact:version`, with their dependencies.
    pub fn packages(self, coordinates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.append("spark.jars.packages", coordinates)
    }

    /// Chooses where Rust functions run in local mode.
    pub fn function_mode(self, mode: FunctionMode) -> Self {
        self.config(FUNCTION_MODE_KEY, mode)
    }

    /// Keeps tables in `directory`, with an embedded Hive metastore that one process can open at a time.
    ///
    /// A warehouse that is made on a cluster with HDFS keeps the tables' files in the user's home there.
    pub fn warehouse(self, directory: impl Into<PathBuf>) -> Self {
        self.config("spark.sparkbridge.warehouse", directory.into().display())
    }

    /// Uses a Hive metastore service, such as `thrift://host:9083`. A `hive-site.xml` does the same.
    pub fn metastore(self, uris: impl ToString) -> Self {
        self.config("spark.sparkbridge.metastore", uris)
    }

    /// Talks to the metastore with the client of another Hive `version`, such as `3.1.3`.
    ///
    /// `jars` are that Hive's and its dependencies': local files, or `directory/*`. With the one entry
    /// `maven`, Spark downloads them.
    pub fn metastore_version(
        self,
        version: impl ToString,
        jars: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        let jars: Vec<_> = jars.into_iter().map(|jar| jar.into().display().to_string()).collect();
        self.config("spark.sql.hive.metastore.version", version)
            .config("spark.sql.hive.metastore.jars", jars.join(":"))
    }

    /// Adds options as spark-submit takes them, such as `["--properties-file", "job.conf"]`.
    pub fn submit_args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.submit_args.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// In place of a master, uses the standalone cluster that `spark-launch-yt` started with this discovery path.
    ///
    /// The proxy is `spark.hadoop.yt.proxy`, or else `YT_PROXY`.
    pub fn ytsaurus_cluster(self, discovery_path: impl ToString) -> Self {
        self.config(DISCOVERY_KEY, discovery_path)
    }

    /// Uses this distribution rather than looking for one.
    pub fn spark_home(mut self, home: impl Into<PathBuf>) -> Self {
        self.request.spark_home = Some(home.into());
        self
    }

    /// Accepts only this release (`4.3.0`) or line (`3.5`). The default is `SPARKBRIDGE_SPARK_VERSION`, or any.
    pub fn spark_version(mut self, version: impl Into<String>) -> Self {
        self.request.spark_version = Some(version.into());
        self
    }

    /// Reads `spark-defaults.conf`, `spark-env.sh` and `hive-site.xml` from here, as `SPARK_CONF_DIR` does.
    pub fn conf_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.request.conf_dir = Some(directory.into());
        self
    }

    /// Installs Spark into the per-user cache with pip if none is found. Nothing is downloaded otherwise.
    pub fn install_if_missing(mut self) -> Self {
        self.request.install = true;
        self
    }

    /// Fills the cache for these settings without starting Spark, as when building a read-only image.
    pub fn prepare(&self) -> Result<()> {
        Plan::new(&self.request.with_spyt()?)?.prepare().map(drop)
    }

    /// Starts the session, or returns the running one if it has these settings.
    ///
    /// The session lasts until [`Spark::stop`] or the end of the process.
    pub fn connect(self) -> Result<Spark> {
        runtime::connect(self.request)
    }

    fn append(self, key: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let earlier = self.request.config.get(key).cloned();
        let items: Vec<_> =
            earlier.into_iter().chain(items.into_iter().map(|item| item.as_ref().to_owned())).collect();
        self.config(key, items.join(","))
    }
}

// Shows no values: some are secrets.
impl fmt::Debug for SparkBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparkBuilder").field("settings", &self.request.config.keys()).finish_non_exhaustive()
    }
}
