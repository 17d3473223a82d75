//! The options that describe a Spark session.

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};
use sparkbridge::{Spark, SparkBuilder};
use tracing_subscriber::filter::LevelFilter;

use crate::arguments::assignment;

/// Declares the options, with those that are spark-submit's name for one property.
macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident => $property:literal,)*) => {
        #[derive(Args, Default, PartialEq, Serialize, Deserialize)]
        #[command(next_help_heading = "Spark", about = None, long_about = None)]
        pub struct Settings {
            /// Sets any Spark property
            #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
            conf: Vec<(String, String)>,
            /// Keeps tables in this directory, with an embedded metastore
            #[arg(long, value_name = "DIR")]
            warehouse: Option<PathBuf>,
            /// Uses a Hive metastore service, such as thrift://host:9083
            #[arg(long, value_name = "URI")]
            metastore: Option<String>,
            /// Uses this Spark distribution
            #[arg(long, value_name = "DIR")]
            spark_home: Option<PathBuf>,
            /// Accepts only this release or line of Spark, such as 3.5
            #[arg(long, value_name = "VERSION")]
            spark_version: Option<String>,
            /// Reads properties from this file instead of spark-defaults.conf
            #[arg(long, value_name = "FILE")]
            properties_file: Option<String>,
            /// The user to act as
            #[arg(long, value_name = "USER")]
            proxy_user: Option<String>,
            /// Prints Spark's log on standard error: warnings, or with -vv everything
            #[arg(short, long, action = clap::ArgAction::Count)]
            verbose: u8,
            $($(#[$doc])* #[arg(long, allow_hyphen_values = true, value_name = "VALUE")] $name: Option<String>,)*
        }

        impl Settings {
            fn properties(&self) -> impl Iterator<Item = (&str, &str)> {
                let named = [$(($property, &self.$name)),*].into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)));
                self.conf.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain(named)
            }
        }
    };
}

settings! {
    /// Where tasks run: local[4], spark://host:7077, yarn [default: local[*]]
    master => "spark.master",
    /// client, or with `submit` on YARN and standalone, cluster
    deploy_mode => "spark.submit.deployMode",
    /// The application's name
    name => "spark.app.name",
    /// Jars for the driver and the executors, separated by commas
    jars => "spark.jars",
    /// Maven packages, as group:artifact:version, separated by commas
    packages => "spark.jars.packages",
    /// Dependencies of --packages to leave out, as group:artifact
    exclude_packages => "spark.jars.excludes",
    /// More Maven repositories
    repositories => "spark.jars.repositories",
    /// Files for each executor's working directory
    files => "spark.files",
    /// Archives to unpack there
    archives => "spark.archives",
    /// The driver's heap, such as 4g
    driver_memory => "spark.driver.memory",
    /// The driver's cores
    driver_cores => "spark.driver.cores",
    /// More options for the driver's JVM
    driver_java_options => "spark.driver.extraJavaOptions",
    /// More of the driver's class path
    driver_class_path => "spark.driver.extraClassPath",
    /// More of the driver's library path
    driver_library_path => "spark.driver.extraLibraryPath",
    /// Each executor's heap
    executor_memory => "spark.executor.memory",
    /// Each executor's cores
    executor_cores => "spark.executor.cores",
    /// How many executors to ask YARN or Kubernetes for
    num_executors => "spark.executor.instances",
    /// How many cores to ask a standalone cluster for
    total_executor_cores => "spark.cores.max",
    /// The YARN queue, or the YTsaurus pool
    queue => "spark.yarn.queue",
    /// In place of --master, the discovery path of a standalone cluster on YTsaurus
    discovery_path => "spark.sparkbridge.ytsaurus.discoveryPath",
    /// The YTsaurus proxy [default: YT_PROXY]
    yt_proxy => "spark.hadoop.yt.proxy",
    /// The Kerberos principal
    principal => "spark.kerberos.principal",
    /// Its keytab
    keytab => "spark.kerberos.keytab",
}

impl Settings {
    /// A builder that downloads nothing.
    pub fn plain_builder(&self) -> SparkBuilder {
        let level = [LevelFilter::OFF, LevelFilter::WARN].get(usize::from(self.verbose)).copied();
        let logs = tracing_subscriber::fmt().with_writer(std::io::stderr);
        let _ = logs.with_max_level(level.unwrap_or(LevelFilter::INFO)).try_init();

        let mut builder =
            self.properties().fold(Spark::builder(), |builder, (key, value)| builder.config(key, value));
        for (option, value) in
            [("--properties-file", &self.properties_file), ("--proxy-user", &self.proxy_user)]
        {
            builder = builder.submit_args(value.iter().flat_map(|value| [option, value]));
        }
        builder = self.warehouse.iter().fold(builder, SparkBuilder::warehouse);
        builder = self.metastore.iter().fold(builder, SparkBuilder::metastore);
        builder = self.spark_home.iter().fold(builder, SparkBuilder::spark_home);
        self.spark_version.iter().fold(builder, SparkBuilder::spark_version)
    }

    pub fn builder(&self) -> SparkBuilder {
        self.plain_builder().install_if_missing()
    }
}
