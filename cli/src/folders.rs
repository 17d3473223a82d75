//! Where the command keeps its own files.

use std::{
    env,
    fs::DirBuilder,
    os::unix::fs::DirBuilderExt,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};

/// The folder that an environment variable names. An empty one is unset, as it is for the library.
pub fn named_by(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// In the user's state directory. None without a home directory.
pub fn state() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("sparkbridge"))
}

/// Creates whatever is missing of the path, for this user alone. Returns it as an absolute one.
pub fn private(folder: &Path) -> Result<PathBuf> {
    let folder = path::absolute(folder)?;
    let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
    created.with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(folder)
}
