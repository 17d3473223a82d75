//! Finds SPYT, YTsaurus's extension of Spark, and asks its tools where a standalone cluster is.

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    Request, child,
    distribution::{self, variable},
    options::jars_in,
    parse_environment,
};
use crate::error::{Error, IoContext, Result};

pub(crate) const DISCOVERY_KEY: &str = "spark.sparkbridge.ytsaurus.discoveryPath";
const PROXY_KEY: &str = "spark.hadoop.yt.proxy";
const SCHEME: &str = "ytsaurus://";
const INSTALLING: &str = "run `pip install ytsaurus-spyt ytsaurus-client`";

/// Takes spark-submit's place under `spark-submit-yt`, and reports what it was given.
const REPORTER: &str = "#!/bin/sh\nprintf '\\0%s' \"$@\" --environment ''\nexec /usr/bin/env -0\n";
const REPORTED_VARIABLES: [&str; 3] = ["SPARK_USER", "SPARK_YT_TOKEN", "SPARK_YT_PROXY"];

/// The SPYT that a request uses.
#[derive(Clone, PartialEq)]
pub(crate) struct Spyt {
    /// The newest Spark line that it has an adapter for.
    pub newest_line: String,
    /// Set before `spark-env.sh`.
    pub variables: BTreeMap<String, String>,
}

impl Request {
    pub fn is_for_ytsaurus(&self) -> bool {
        let options = self.submit_args.iter().map(|word| word.rsplit('=').next().unwrap_or(word));
        let mut masters = options.chain(self.config.get("spark.master").map(String::as_str));
        self.config.contains_key(DISCOVERY_KEY) || masters.any(|master| master.starts_with(SCHEME))
    }

    /// This request, with all that SPYT's own Python would add if it is for YTsaurus.
    pub fn with_spyt(&self) -> Result<Request> {
        let mut request = self.clone();
        if request.spyt.is_some() || !request.is_for_ytsaurus() {
            return Ok(request);
        }
        let given = request.conf_dir.clone().or_else(|| variable("SPARK_CONF_DIR").map(PathBuf::from));
        let conf_dir = given.map_or_else(installed_conf_dir, Ok)?;
        request.spyt = Some(Spyt { newest_line: newest_line(&conf_dir)?, variables: BTreeMap::new() });
        request.conf_dir = Some(conf_dir);
        if let Some(path) = self.config.get(DISCOVERY_KEY) {
            discover(&mut request, path)?;
        } else if self.config.get("spark.master").is_some_and(|master| master == SCHEME) {
            request.config.insert("spark.master".to_owned(), format!("{SCHEME}{}", proxy(self)?));
        }
        Ok(request)
    }
}

fn proxy(request: &Request) -> Result<String> {
    let named = request.config.get(PROXY_KEY).filter(|proxy| !proxy.is_empty()).cloned();
    let missing = || Error::Launch(format!("no YTsaurus proxy is named; set YT_PROXY or {PROXY_KEY}"));
    named.or_else(|| variable("YT_PROXY")).ok_or_else(missing)
}

fn installed_conf_dir() -> Result<PathBuf> {
    let missing = || Error::Launch(format!("YTsaurus needs SPYT among python3's packages; {INSTALLING}"));
    Ok(distribution::python_package("spyt").ok_or_else(missing)?.join("conf"))
}

/// SPYT's `spark-env.sh` finds its jars in the same way. Their names hold versions, as in `impl-420`.
fn newest_line(conf_dir: &Path) -> Result<String> {
    let root = variable("SPYT_ROOT").map_or_else(|| conf_dir.join(".."), PathBuf::from);
    let jars =
        ["jars/scala-2.12", "jars/scala-2.13", "jars"].map(|folder| jars_in(&root.join(folder))).concat();
    let lines = jars.iter().filter_map(|jar| {
        let digits = jar.file_name()?.to_str()?.split_once("spark-adapter-impl-")?.1;
        Some(format!("{}.{}", digits.get(..1)?, digits.get(1..2)?))
    });
    lines.max().ok_or_else(|| {
        Error::Launch(format!(
            "YTsaurus needs SPYT's conf directory, and {} is not one; unset SPARK_CONF_DIR, or set SPYT_ROOT if \
             it is a copy",
            conf_dir.display()
        ))
    })
}

/// The request's own settings outrank those that are found.
fn discover(request: &mut Request, path: &str) -> Result<()> {
    let has_option = request.submit_args.iter().any(|word| word.starts_with("--master"));
    if has_option || request.config.contains_key("spark.master") {
        return Err(Error::Launch("a master and a discovery path each choose a cluster; use one".to_owned()));
    }
    let proxy = proxy(request)?;
    let tool = which::which("spark-submit-yt")
        .map_err(|_| Error::Launch(format!("spark-submit-yt is not on PATH; {INSTALLING}")))?;
    let home = reporting_home().doing(|| "prepare to run spark-submit-yt".to_owned())?;
    // It imports PySpark, which need not be among Python's packages.
    let libraries = fs::read_dir(distribution::find(request)?.home.join("python/lib")).into_iter().flatten();
    let libraries = libraries.flatten().map(|entry| entry.path().display().to_string());
    let python_path: Vec<_> = libraries.chain(variable("PYTHONPATH")).collect();

    let mut submit = Command::new(tool);
    submit.arg(format!("--proxy={proxy}")).arg(format!("--discovery-path={path}"));
    submit.env("SPARK_HOME", home.path()).env("PYTHONPATH", python_path.join(":"));
    submit.envs(request.config.get("spark.hadoop.yt.token").map(|token| ("YT_TOKEN", token)));
    let printed = child::run(&mut submit, &format!("find a Spark cluster at {path} on {proxy}"))?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    let (arguments, listing) = printed.split_once("\0--environment\0").unwrap_or_default();

    let arguments: Vec<_> = arguments.split('\0').collect();
    let settings = arguments.windows(2).filter_map(|pair| match *pair {
        ["--master", master] => Some(("spark.master", master)),
        ["--conf", setting] => setting.split_once('='),
        _ => None,
    });
    for (key, value) in settings {
        request.config.entry(key.to_owned()).or_insert_with(|| value.to_owned());
    }
    if request.config.get("spark.master").is_none_or(|master| master == "spark://None") {
        return Err(Error::Launch(format!(
            "no Spark master is running at {path} on {proxy}; see spark-launch-yt"
        )));
    }
    let mut variables = parse_environment(listing.as_bytes());
    variables.retain(|name, _| REPORTED_VARIABLES.contains(&name.as_str()));
    request.spyt = request.spyt.take().map(|spyt| Spyt { variables, ..spyt });
    Ok(())
}

fn reporting_home() -> std::io::Result<tempfile::TempDir> {
    let home = tempfile::tempdir()?;
    fs::create_dir(home.path().join("bin"))?;
    let mut script = fs::File::options();
    script.write(true).create_new(true).mode(0o700);
    script.open(home.path().join("bin/spark-submit"))?.write_all(REPORTER.as_bytes()).map(|()| home)
}
