//! Packages that come as source: built on the driver, or made ready there and built on each executor.

mod cache;
mod cargo;
mod manifests;
mod snapshot;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use self::{cargo::Cargo, snapshot::Snapshot};
use super::library;

/// Where a source crate is built.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Build {
    /// Once, on the driver. Executors need no toolchain.
    #[default]
    OnDriver,
    /// Once on each executor, offline, from dependencies that the driver gathers.
    Vendored,
    /// Once on each executor, whose cargo fetches the dependencies that are in a registry.
    Fetched,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Options {
    pub build: Build,
    pub flags: Flags,
    pub cache: Option<PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Flags {
    pub profile: Option<String>,
    pub arguments: Vec<String>,
}

/// How an executor is to build the crate.
#[derive(Serialize, Deserialize)]
struct Recipe {
    /// Within [`SOURCE`].
    directory: PathBuf,
    flags: Flags,
    offline: bool,
}

// What the folder of a package holds, if executors are to build it.
const RECIPE: &str = "recipe.json";
const SOURCE: &str = "source";
const VENDOR: &str = "vendor";
/// Cargo resolves the paths in it from the folder above its own.
const VENDOR_CONFIG: &str = "config/vendor.toml";

/// Fills `folder` with what executors need of the crate in `directory`, and returns the crate's name. Its workspace
/// is looked for no higher than `boundary`.
pub(super) fn prepare(
    directory: &Path,
    boundary: &Path,
    options: &Options,
    folder: &Path,
    scratch: &Path,
) -> io::Result<String> {
    let work = tempfile::tempdir_in(scratch)?;
    let cache = options.cache.as_deref().map(cache::Cache::lock).transpose()?;
    let snapshot = Snapshot::of(directory, boundary)?;
    let cargo = Cargo::new(directory, work.path(), cache.as_ref().map(cache::Cache::target))?;
    let not_copied = [Some(scratch), cache.as_ref().map(cache::Cache::root)];
    let not_copied: Vec<_> =
        not_copied.into_iter().flatten().map(fs::canonicalize).collect::<io::Result<_>>()?;

    if options.build == Build::OnDriver {
        let write = |source: &Path| snapshot.write(source, &not_copied);
        let source = match &cache {
            Some(cache) => cache.replace_source(write)?,
            None => write(&work.path().join(SOURCE)).map(|()| work.path().join(SOURCE))?,
        };
        let built = cargo.build(&source.join(snapshot.directory()), &options.flags, &[])?;
        fs::copy(built, folder.join(library::FILE_NAME))?;
    } else {
        snapshot.write(&folder.join(SOURCE), &not_copied)?;
        let (copy, offline) =
            (folder.join(SOURCE).join(snapshot.directory()), options.build == Build::Vendored);
        if offline || snapshot.uses_git() {
            vendor(&cargo, &copy, folder, offline)?;
        } else if !snapshot.is_locked() {
            // Otherwise each executor would choose its own versions.
            cargo.run(&copy, "generate-lockfile", &[])?;
        }
        let recipe = Recipe { directory: snapshot.directory(), flags: options.flags.clone(), offline };
        fs::write(folder.join(RECIPE), serde_json::to_vec(&recipe)?)?;
    }
    Ok(snapshot.name().to_owned())
}

/// Gathers all dependencies, or only those from git, which executors seldom have the keys to.
fn vendor(cargo: &Cargo, directory: &Path, folder: &Path, all: bool) -> io::Result<()> {
    let vendor = folder.join(VENDOR);
    let printed =
        cargo.run(directory, "vendor", &["--respect-source-config".into(), vendor.clone().into()])?;
    let mut config: toml::Table = printed.parse().map_err(io::Error::other)?;
    let Some(toml::Value::Table(sources)) = config.get_mut("source") else { return Ok(()) };
    sources.retain(|_, source| all || source.get("git").or(source.get("directory")).is_some());
    for directory in sources.iter_mut().filter_map(|(_, source)| source.get_mut("directory")) {
        *directory = VENDOR.into();
    }
    for entry in fs::read_dir(&vendor)? {
        let path = entry?.path();
        let sums: serde_json::Value = serde_json::from_slice(&fs::read(path.join(".cargo-checksum.json"))?)?;
        // Only a registry's crates have a checksum of the whole.
        if !all && sums["package"].is_string() {
            fs::remove_dir_all(path)?;
        }
    }
    snapshot::write_file(&folder.join(VENDOR_CONFIG), config.to_string().as_bytes())
}

/// On an executor: builds the package in `folder`, once, however many tasks and workers ask at the same time.
pub(super) fn build_if_needed(folder: &Path) -> io::Result<()> {
    let library = folder.join(library::FILE_NAME);
    if library.exists() {
        return Ok(());
    }
    // The kernel releases this lock if the process dies.
    let lock = File::open(folder.join(RECIPE))?;
    lock.lock()?;
    if library.exists() {
        return Ok(());
    }
    let recipe: Recipe = serde_json::from_reader(&lock)?;
    let (directory, work) = (folder.join(SOURCE).join(&recipe.directory), folder.join("build"));
    let mut extra = Vec::new();
    if folder.join(VENDOR_CONFIG).exists() {
        extra.extend(["--config".into(), folder.join(VENDOR_CONFIG).into()]);
    }
    extra.extend(recipe.offline.then(|| "--offline".into()));
    // After a failure `work` stays, so that the task's next attempt repeats only the step that failed.
    let built = Cargo::new(&directory, &work, None)?.build(&directory, &recipe.flags, &extra)?;
    fs::rename(built, library)?;
    fs::remove_dir_all(work)
}
