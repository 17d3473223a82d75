//! Gathers a job's packages into one bundle. Archives are opened and checked here, on the driver, so a
//! bad one fails before any task runs.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use super::{
    library,
    source::{self, Build},
    trees,
};
use crate::error::{Error, IoContext, Result};

/// A file, directory, archive, library or source crate that a [`Job`](crate::Job) ships to executors.
///
/// Its path is local, or a URL of one of Hadoop's file systems, such as `hdfs:///models/model.bin`.
#[derive(Debug, Clone)]
pub struct Package {
    path: PathBuf,
    kind: Kind,
    name: Option<String>,
    options: source::Options,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    File,
    Directory,
    Archive,
    Library,
    Source,
}

impl Package {
    /// A file, which appears in the job's directory under its own name.
    pub fn file(path: impl Into<PathBuf>) -> Package {
        Package::new(path.into(), Kind::File)
    }

    /// A directory, which appears under its own name with all that it holds.
    pub fn directory(path: impl Into<PathBuf>) -> Package {
        Package::new(path.into(), Kind::Directory)
    }

    /// A `.tar`, `.tar.gz`, `.tgz`, `.crate`, `.zip` or `.jar` file. `tools.tar.gz` is unpacked into `tools/`.
    pub fn archive(path: impl Into<PathBuf>) -> Package {
        Package::new(path.into(), Kind::Archive)
    }

    /// A `cdylib`, built for the executors, that uses [`export!`](crate::export). `libmodel.so` is named `model`.
    ///
    /// Its code is trusted as a dependency's is.
    pub fn library(path: impl Into<PathBuf>) -> Package {
        Package::new(path.into(), Kind::Library)
    }

    /// A crate that uses [`export!`](crate::export): its directory, or an archive of that. It takes the crate's name.
    pub fn source(path: impl Into<PathBuf>) -> Package {
        Package::new(path.into(), Kind::Source)
    }

    /// Gives the package another name in the job's directory.
    pub fn named(self, name: impl Into<String>) -> Package {
        Package { name: Some(name.into()), ..self }
    }

    /// Chooses where a source crate is built.
    pub fn build(mut self, build: Build) -> Package {
        self.options.build = build;
        self
    }

    /// Builds a source crate with this cargo profile rather than `release`.
    pub fn profile(mut self, profile: impl Into<String>) -> Package {
        self.options.flags.profile = Some(profile.into());
        self
    }

    /// Adds arguments to a source crate's `cargo rustc`, such as `["--features", "simd"]` or a `--target`.
    pub fn cargo_args(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Package {
        self.options.flags.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Keeps the driver's build of a source crate in `directory`, and its downloads in cargo's usual home, so that
    /// later jobs rebuild only what changed. Without this the driver keeps nothing.
    pub fn build_cache(mut self, directory: impl Into<PathBuf>) -> Package {
        self.options.cache = Some(directory.into());
        self
    }

    fn new(path: PathBuf, kind: Kind) -> Package {
        Package { path, kind, name: None, options: source::Options::default() }
    }

    /// Returns the package's own name, and the file or directory to ship, which may be the empty `folder`.
    fn prepare(&self, local: &Path, folder: &Path, scratch: &Path) -> io::Result<(String, PathBuf)> {
        let path = fs::canonicalize(local)?;
        let file_name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if self.kind != Kind::Source && self.options != source::Options::default() {
            return Err(io::Error::other("it has options for a build, but is not a Package::source"));
        }
        let name = match (self.kind, path.is_dir()) {
            (Kind::Directory, false) => return Err(io::Error::other("it is not a directory")),
            (Kind::Source, true) => source::prepare(&path, Path::new("/"), &self.options, folder, scratch)?,
            (Kind::Directory, true) => return Ok((file_name, path)),
            _ if !path.is_file() => return Err(io::Error::other("it is not a regular file")),
            (Kind::File, _) => return Ok((file_name, path)),
            (Kind::Archive, _) => trees::unpack(&path, &file_name, folder)?,
            (Kind::Library, _) => {
                fs::copy(path, folder.join(library::FILE_NAME))?;
                let stem = file_name.split('.').next().unwrap_or_default();
                stem.strip_prefix("lib").unwrap_or(stem).to_owned()
            }
            (Kind::Source, false) => {
                let unpacked = tempfile::tempdir_in(scratch)?;
                trees::unpack(&path, &file_name, unpacked.path())?;
                // Packing it is what checks its links.
                trees::append_tree(&mut tar::Builder::new(io::sink()), unpacked.path(), "source")?;
                source::prepare(&crate_in(unpacked.path())?, unpacked.path(), &self.options, folder, scratch)?
            }
        };
        Ok((name, folder.to_owned()))
    }

    fn append(
        &self,
        bundle: &mut tar::Builder<impl Write>,
        scratch: &Path,
        fetch: Fetch,
        names: &mut Names,
    ) -> io::Result<()> {
        let scratch = fs::canonicalize(scratch)?;
        let folder = tempfile::tempdir_in(&scratch)?;
        let downloads = tempfile::tempdir_in(&scratch)?;
        let local = match self.path.to_str().filter(|path| is_url(path)) {
            Some(url) => fetch(url, &downloads.path().join("package")).map_err(io::Error::other)?,
            None => self.path.clone(),
        };
        let (own_name, path) = self.prepare(&local, folder.path(), &scratch)?;
        let name = self.name.clone().unwrap_or(own_name);
        if name.contains('/') || ["", ".", ".."].contains(&name.as_str()) {
            return Err(io::Error::other(format!(
                "`{name}` is not a plain file name; choose one with `named`"
            )));
        }
        if names.insert(name.clone(), matches!(self.kind, Kind::Library | Kind::Source)).is_some() {
            return Err(io::Error::other(format!(
                "another package is already called `{name}`; rename one with `named`"
            )));
        }
        if path.is_dir() {
            trees::append_tree(bundle, &path, &name)
        } else {
            bundle.append_path_with_name(path, name)
        }
    }
}

/// Whether each package is code.
type Names = BTreeMap<String, bool>;

/// Gives a local path with a URL's contents, downloading them to its second argument if need be.
type Fetch<'a> = &'a dyn Fn(&str, &Path) -> Result<PathBuf>;

pub(crate) fn is_url(path: &str) -> bool {
    path.split_once(":/").is_some_and(|(scheme, _)| {
        scheme.starts_with(char::is_alphabetic)
            && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
    })
}

/// An archive has its crate at the top, or in its one directory.
fn crate_in(tree: &Path) -> io::Result<PathBuf> {
    let is_crate = |directory: &Path| directory.join("Cargo.toml").is_file();
    if is_crate(tree) {
        return Ok(tree.to_owned());
    }
    let mut crates = fs::read_dir(tree)?.flatten().map(|entry| entry.path()).filter(|path| is_crate(path));
    let only = crates.next().filter(|_| crates.next().is_none());
    only.ok_or_else(|| io::Error::other("it must hold one crate, at its top or in one directory there"))
}

/// Writes the packages, as they are now, as a tar file. Returns the names of those that are code.
pub(crate) fn write_bundle(
    packages: impl IntoIterator<Item = Package>,
    file: File,
    scratch: &Path,
    fetch: Fetch,
) -> Result<Vec<String>> {
    let mut bundle = tar::Builder::new(BufWriter::new(file));
    bundle.follow_symlinks(false);
    // Keeps the executable bit and nothing else, so the executor can always read and delete the tree.
    bundle.mode(tar::HeaderMode::Deterministic);
    let mut names = Names::new();
    for package in packages {
        let appended = package.append(&mut bundle, scratch, fetch, &mut names);
        appended
            .map_err(|error| Error::Package(format!("cannot ship {}: {error}", package.path.display())))?;
    }
    let flushed = bundle.into_inner().and_then(|mut file| file.flush());
    flushed.doing(|| format!("write the job's packages in {}", scratch.display()))?;
    Ok(names.into_iter().filter_map(|(name, is_code)| is_code.then_some(name)).collect())
}
