//! Installs Spark into the cache. Its makers publish the whole distribution as the `pyspark` package.

use std::{fs, path::PathBuf, process::Command};

use super::{cache, child};
use crate::error::{Error, Result};

/// The Spark version that is installed when none is named.
pub const DEFAULT_SPARK_VERSION: &str = "4.3.0";

const SHELF: &str = "spark";

/// The homes of the versions installed so far.
pub(super) fn installed() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(cache::shelf(SHELF)?).into_iter().flatten().flatten();
    Ok(entries.map(|entry| entry.path().join("pyspark")).collect())
}

/// Installs `version`, or the newest release of a line such as `3.5`, and returns its home.
pub(super) fn install(version: &str) -> Result<PathBuf> {
    let root = cache::entry(SHELF, version, |target| {
        let python = which::which("python3").map_err(|_| {
            Error::Launch(
                "installing Spark needs python3 with pip; install them, or set SPARK_HOME".to_owned(),
            )
        })?;
        tracing::info!("installing Spark {version} with pip (about 450 MB, once)");
        let wildcard = if version.matches('.').count() == 1 { ".*" } else { "" };
        let mut pip = Command::new(python);
        // Spark's jars need no Python, so the interpreter's version does not matter.
        pip.args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-compile",
            "--ignore-requires-python",
        ]);
        pip.arg("--target").arg(target).arg(format!("pyspark=={version}{wildcard}"));
        // `-m` imports from the working directory first.
        pip.current_dir(target.parent().unwrap_or(target));
        child::run(&mut pip, &format!("install Spark {version}")).map(drop)
    })?;
    Ok(root.join("pyspark"))
}
