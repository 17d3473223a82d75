//! Values that a submitted application leaves for its handle.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::error::{Error, IoContext, Result};

pub(super) const RESULTS_VARIABLE: &str = "SPARKBRIDGE_RESULTS";

/// In a submitted program, the directory whose files its [handle](crate::Submitted::results_dir) can read.
pub fn results_dir() -> Option<PathBuf> {
    env::var_os(RESULTS_VARIABLE).map(PathBuf::from)
}

/// In a submitted program, leaves a value for [`Submitted::result`](crate::Submitted::result), as JSON.
pub fn save_result(name: &str, value: &impl Serialize) -> Result<()> {
    let unsubmitted =
        || Error::InvalidArgument("only a submitted program has a place for results".to_owned());
    let path = file(&results_dir().ok_or_else(unsubmitted)?, name)?;
    let json = serde_json::to_vec(value)
        .map_err(|error| Error::InvalidArgument(format!("the result {name} is no JSON: {error}")))?;
    let draft = path.with_extension("draft");
    fs::write(&draft, json).and_then(|()| fs::rename(draft, path)).doing(|| format!("save the result {name}"))
}

pub(super) fn read<T: DeserializeOwned>(directory: &Path, name: &str) -> Result<T> {
    let json = fs::read(file(directory, name)?).doing(|| format!("read the result {name}"))?;
    serde_json::from_slice(&json)
        .map_err(|error| Error::InvalidArgument(format!("the result {name} has another type: {error}")))
}

fn file(directory: &Path, name: &str) -> Result<PathBuf> {
    if name.contains('/') {
        return Err(Error::InvalidArgument(format!("a result's name cannot have a slash: {name}")));
    }
    Ok(directory.join(format!("{name}.json")))
}
