//! Gathers a job's packages into one bundle. Archives are opened and checked here, on the driver, so a
//! bad one fails before any task runs.

use std::{
    collections::HashSet,
    fs::{self, File, Permissions},
    io::{self, BufReader, BufWriter, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
};

use crate::error::{Error, IoContext, Result};

/// A file, directory or archive that a [`Job`](crate::Job) ships to executors.
#[derive(Debug, Clone)]
pub struct Package {
    path: PathBuf,
    kind: Kind,
    name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    File,
    Directory,
    Archive,
}

#[derive(Clone, Copy)]
enum Format {
    Tar,
    GzippedTar,
    Zip,
}

const FORMATS: [(&str, Format); 5] = [
    (".tar", Format::Tar),
    (".tar.gz", Format::GzippedTar),
    (".tgz", Format::GzippedTar),
    (".zip", Format::Zip),
    (".jar", Format::Zip),
];

impl Package {
    /// A file, which appears in the job's directory under its own name.
    pub fn file(path: impl Into<PathBuf>) -> Package {
        Package { path: path.into(), kind: Kind::File, name: None }
    }

    /// A directory, which appears under its own name with all that it holds.
    pub fn directory(path: impl Into<PathBuf>) -> Package {
        Package { path: path.into(), kind: Kind::Directory, name: None }
    }

    /// A `.tar`, `.tar.gz`, `.tgz`, `.zip` or `.jar` file. `tools.tar.gz` is unpacked into `tools/`.
    pub fn archive(path: impl Into<PathBuf>) -> Package {
        Package { path: path.into(), kind: Kind::Archive, name: None }
    }

    /// Gives the package another name in the job's directory.
    pub fn named(self, name: impl Into<String>) -> Package {
        Package { name: Some(name.into()), ..self }
    }

    fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The archive's name without its extension, and its format.
    fn archive_format(&self) -> io::Result<(String, Format)> {
        let name = self.file_name();
        let known = FORMATS.into_iter().find(|(extension, _)| name.to_ascii_lowercase().ends_with(extension));
        let (extension, format) =
            known.ok_or_else(|| io::Error::other("an archive must be .tar, .tar.gz, .tgz, .zip or .jar"))?;
        Ok((name[..name.len() - extension.len()].to_owned(), format))
    }

    fn append(
        &self,
        bundle: &mut tar::Builder<impl Write>,
        scratch: &Path,
        taken: &mut HashSet<String>,
    ) -> io::Result<()> {
        let path = fs::canonicalize(&self.path)?;
        match (self.kind == Kind::Directory, path.is_dir(), path.is_file()) {
            (true, false, _) => return Err(io::Error::other("it is not a directory")),
            (false, _, false) => return Err(io::Error::other("it is not a regular file")),
            _ => {}
        }
        let name = match (&self.name, self.kind) {
            (Some(name), _) => name.clone(),
            (None, Kind::Archive) => self.archive_format()?.0,
            (None, _) => self.file_name(),
        };
        if name.contains('/') || ["", ".", ".."].contains(&name.as_str()) {
            return Err(io::Error::other(format!(
                "`{name}` is not a plain file name; choose one with `named`"
            )));
        }
        if !taken.insert(name.clone()) {
            return Err(io::Error::other(format!(
                "another package is already called `{name}`; rename one with `named`"
            )));
        }
        match self.kind {
            Kind::File => bundle.append_path_with_name(path, name),
            Kind::Directory => append_tree(bundle, &path, &name),
            Kind::Archive => {
                let tree = tempfile::tempdir_in(scratch)?;
                let file = BufReader::new(File::open(path)?);
                match self.archive_format()?.1 {
                    Format::Tar => unpack_tar(file, tree.path())?,
                    Format::GzippedTar => {
                        unpack_tar(flate2::bufread::MultiGzDecoder::new(file), tree.path())?
                    }
                    Format::Zip => unpack_zip(file, tree.path())?,
                }
                append_tree(bundle, &fs::canonicalize(tree.path())?, &name)
            }
        }
    }
}

/// Writes the packages, as they are now, to a tar file.
pub(crate) fn write_bundle(
    packages: impl IntoIterator<Item = Package>,
    file: File,
    scratch: &Path,
) -> Result<()> {
    let writing = || format!("write the job's packages in {}", scratch.display());
    let mut bundle = tar::Builder::new(BufWriter::new(file));
    bundle.follow_symlinks(false);
    // Keeps the executable bit and nothing else, so the executor can always read and delete the tree.
    bundle.mode(tar::HeaderMode::Deterministic);
    let mut taken = HashSet::new();
    for package in packages {
        let appended = package.append(&mut bundle, scratch, &mut taken);
        appended
            .map_err(|error| Error::Package(format!("cannot ship {}: {error}", package.path.display())))?;
    }
    bundle.into_inner().and_then(|mut file| file.flush()).doing(writing)
}

fn escapes(entry: &Path) -> io::Error {
    io::Error::other(format!("its entry {} points outside the package", entry.display()))
}

fn only_descends(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn append_tree(bundle: &mut tar::Builder<impl Write>, root: &Path, name: &str) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type());
        let relative = path.strip_prefix(root).map_err(io::Error::other)?;
        if kind.is_symlink() {
            let target = fs::read_link(path)?;
            let stays_inside =
                fs::canonicalize(path).map_or(only_descends(&target), |found| found.starts_with(root));
            if target.is_absolute() || !stays_inside {
                return Err(escapes(relative));
            }
        } else if !kind.is_file() && !kind.is_dir() {
            return Err(io::Error::other(format!("{} is not a file, directory or link", relative.display())));
        }
        bundle.append_path_with_name(path, Path::new(name).join(relative))?;
    }
    Ok(())
}

fn unpack_tar(file: impl Read, tree: &Path) -> io::Result<()> {
    let mut archive = tar::Archive::new(file);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (path, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        // `unpack_in` refuses to write through a link, but would skip or reroot such a path silently.
        if !only_descends(&path) {
            return Err(escapes(&path));
        }
        entry.unpack_in(tree)?;
        if kind.is_dir() && fs::symlink_metadata(tree.join(&path))?.is_dir() {
            fs::set_permissions(tree.join(&path), Permissions::from_mode(0o755))?;
        }
    }
    // Gzip's checksum is checked only at the end of the stream.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
}

fn unpack_zip(file: BufReader<File>, tree: &Path) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    for name in archive.file_names() {
        let name = name?;
        if !only_descends(Path::new(&*name)) {
            return Err(escapes(Path::new(&*name)));
        }
    }
    Ok(archive.extract(tree)?)
}
