//! Cluster deploy mode, on the submitter's side. The supervisor runs the shim's `Monitor` in the driver's place.

use std::{fs, path::Path, process::Command};

use memchr::memmem;

use crate::{
    error::{Error, IoContext, Result},
    launch::{self, Request},
    sql::{Application, interop::application::Kind},
};

/// Holds the record's directory, and makes a program deploy itself instead of running.
pub(super) const DEPLOY_VARIABLE: &str = "SPARKBRIDGE_DEPLOY";
/// Holds the directory of a program that has taken over a driver's process.
pub(super) const HOSTED_VARIABLE: &str = "SPARKBRIDGE_HOSTED";
/// The shim's package for cluster mode.
pub(super) const PACKAGE: &str = "org.apache.spark.deploy.sparkbridge";

pub(super) fn check(request: &Request, application: &Application, master: Option<&str>) -> Result<()> {
    let is_standalone = master.is_some_and(|master| master.starts_with("spark://"));
    let refusal = if !is_standalone && master != Some("yarn") {
        format!(
            "cluster deploy mode needs the master yarn or spark://HOST:PORT, not {}",
            master.unwrap_or("local")
        )
    } else if is_standalone && application.kind == Kind::Python {
        "Spark runs no Python driver inside a standalone cluster; use client mode".to_owned()
    } else if request.config.contains_key("spark.sparkbridge.warehouse") {
        "a driver in the cluster cannot open an embedded warehouse; use a metastore service".to_owned()
    } else if application.kind == Kind::Program && !can_deploy_itself(&application.file)? {
        // It would ignore the variable, and run here.
        let file = application.file.display();
        format!("{file} cannot run in cluster mode: it is not a Linux executable that uses sparkbridge")
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument(refusal))
}

fn can_deploy_itself(program: &Path) -> Result<bool> {
    if !cfg!(all(target_os = "linux", target_env = "gnu")) {
        return Ok(false);
    }
    let content = fs::read(program).doing(|| format!("read {}", program.display()))?;
    Ok(content.starts_with(b"\x7fELF") && memmem::find(&content, DEPLOY_VARIABLE.as_bytes()).is_some())
}

/// The monitor's command, which spark-submit's arguments complete.
pub(super) fn monitor(request: &Request, record: &Path) -> Result<Command> {
    let mut command = launch::submitter(request)?;
    command.arg(format!("{PACKAGE}.Monitor")).arg(record);
    Ok(command)
}
