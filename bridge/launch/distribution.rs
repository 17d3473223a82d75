//! Finds a Spark distribution and reads its version.

use std::{
    env, fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Request, child, install, options::jars_in};
use crate::error::{Error, Result};

/// Each supported Spark line, with the Java versions that it runs on.
const LINES: [(&str, RangeInclusive<u32>); 5] =
    [("3.5", 17..=17), ("4.0", 17..=21), ("4.1", 17..=21), ("4.2", 17..=25), ("4.3", 17..=25)];

pub(super) struct Distribution {
    pub home: PathBuf,
    pub version: String,
    pub scala_version: String,
    pub java_versions: RangeInclusive<u32>,
    pub jars: Vec<PathBuf>,
}

impl Distribution {
    fn open(home: &Path) -> Result<Distribution> {
        let home = fs::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        let jars = jars_in(&home.join("jars"));
        let versions = jars.iter().find_map(|jar| {
            let (scala, spark) = jar.file_stem()?.to_str()?.strip_prefix("spark-core_")?.split_once('-')?;
            Some((scala.to_owned(), spark.to_owned()))
        });
        let (scala_version, version) = versions.ok_or_else(|| {
            Error::Launch(format!("{} is not a Spark home: it has no jars/spark-core_*.jar", home.display()))
        })?;
        let java_versions = java_versions_for(&version)?;
        Ok(Distribution { home, version, scala_version, java_versions, jars })
    }

    /// The jars whose file names start with `prefix`.
    pub fn jars_named<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a PathBuf> {
        self.jars
            .iter()
            .filter(move |jar| jar.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix)))
    }

    fn version_numbers(&self) -> Vec<u32> {
        self.version.split('.').map_while(|number| number.parse().ok()).collect()
    }
}

fn java_versions_for(version: &str) -> Result<RangeInclusive<u32>> {
    let plain = version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_+".contains(&byte));
    let line = LINES.into_iter().find(|(line, _)| plain && is_release_of(version, line));
    line.map(|(_, java)| java).ok_or_else(|| {
        let supported = LINES.map(|(line, _)| line).join(", ");
        Error::Launch(format!("Spark {version} is not supported; the supported lines are {supported}"))
    })
}

fn is_release_of(version: &str, wanted: &str) -> bool {
    version.strip_prefix(wanted).is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
}

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Looks in the request, `SPARK_HOME`, `PATH`, Python's packages and the cache, in that order.
pub(super) fn find(request: &Request) -> Result<Distribution> {
    let wanted = request.spark_version.clone().or_else(|| variable("SPARKBRIDGE_SPARK_VERSION"));
    wanted.as_deref().map(java_versions_for).transpose()?;
    let newest_line = request.spyt.as_ref().map(|spyt| spyt.newest_line.as_str());
    let check_line = |version: &str| match newest_line {
        Some(newest) if version.get(..3) > Some(newest) => Err(Error::Launch(format!(
            "the installed SPYT runs on Spark {newest} at most, not {version}; choose another Spark"
        ))),
        _ => Ok(()),
    };
    wanted.as_deref().map(check_line).transpose()?;
    let fits = |spark: &Distribution| {
        wanted.as_ref().is_none_or(|wanted| is_release_of(&spark.version, wanted))
            && check_line(&spark.version).is_ok()
    };

    if let Some(home) = request.spark_home.clone().or_else(|| variable("SPARK_HOME").map(PathBuf::from)) {
        let spark = Distribution::open(&home)?;
        check_line(&spark.version)?;
        if !fits(&spark) {
            let (home, found, wanted) = (home.display(), &spark.version, wanted.unwrap_or_default());
            return Err(Error::Launch(format!(
                "the Spark home {home} holds Spark {found}, but {wanted} was asked for"
            )));
        }
        return Ok(spark);
    }

    let usable = |home: PathBuf| Distribution::open(&home).ok().filter(fits);
    if let Some(spark) = on_path().and_then(usable).or_else(|| python_package("pyspark").and_then(usable)) {
        return Ok(spark);
    }
    if let Some(spark) =
        install::installed()?.into_iter().filter_map(usable).max_by_key(Distribution::version_numbers)
    {
        return Ok(spark);
    }
    let older = newest_line.filter(|_| check_line(install::DEFAULT_SPARK_VERSION).is_err());
    let version = wanted.as_deref().or(older).unwrap_or(install::DEFAULT_SPARK_VERSION);
    if request.install || variable("SPARKBRIDGE_INSTALL").is_some() {
        return Distribution::open(&install::install(version)?);
    }
    Err(Error::Launch(format!(
        "no supported Spark was found in SPARK_HOME, on PATH, in Python's packages or in the cache; set \
         SPARK_HOME, run `pip install pyspark=={version}`, or call `install_if_missing()` on the builder"
    )))
}

fn on_path() -> Option<PathBuf> {
    Some(fs::canonicalize(which::which("spark-submit").ok()?).ok()?.parent()?.parent()?.to_owned())
}

pub(super) fn python_package(name: &str) -> Option<PathBuf> {
    let script = format!(
        "import importlib.util as u; print(u.find_spec('{name}').submodule_search_locations[0], end='')"
    );
    let mut python = Command::new("python3");
    // `-c` imports from the working directory first.
    let path =
        child::run(python.args(["-c", &script]).current_dir("/"), "ask Python for a package").ok()?.stdout;
    String::from_utf8(path).ok().map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_match_by_whole_numbers() {
        assert!(is_release_of("3.5.10", "3.5") && is_release_of("3.5.1-amzn-0", "3.5.1"));
        assert!(!is_release_of("3.5.10", "3.5.1") && !is_release_of("4.10.0", "4.1"));
    }

    #[test]
    fn unsupported_versions_are_refused() {
        for version in ["3.4.4", "5.0.0", "4", "4.3/../x", "4.3 --pre"] {
            assert!(java_versions_for(version).unwrap_err().to_string().contains("3.5, 4.0"), "{version}");
        }
    }
}
