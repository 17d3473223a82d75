//! Unpacks archives and packs directories, refusing whatever points outside them.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufReader, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Component, Path},
};

#[derive(Clone, Copy)]
enum Format {
    Tar,
    GzippedTar,
    Zip,
}

const FORMATS: [(&str, Format); 6] = [
    (".tar", Format::Tar),
    (".tar.gz", Format::GzippedTar),
    (".tgz", Format::GzippedTar),
    (".crate", Format::GzippedTar),
    (".zip", Format::Zip),
    (".jar", Format::Zip),
];

/// Unpacks an archive into `tree`, and returns `name` without its extension.
pub(super) fn unpack(archive: &Path, name: &str, tree: &Path) -> io::Result<String> {
    let known = FORMATS.into_iter().find(|(extension, _)| name.to_ascii_lowercase().ends_with(extension));
    let (extension, format) = known
        .ok_or_else(|| io::Error::other("an archive must be .tar, .tar.gz, .tgz, .crate, .zip or .jar"))?;
    let file = BufReader::new(File::open(archive)?);
    match format {
        Format::Tar => unpack_tar(file, tree)?,
        Format::GzippedTar => unpack_tar(flate2::bufread::MultiGzDecoder::new(file), tree)?,
        Format::Zip => unpack_zip(file, tree)?,
    }
    Ok(name[..name.len() - extension.len()].to_owned())
}

fn escapes(entry: &Path) -> io::Error {
    io::Error::other(format!("its entry {} points outside the package", entry.display()))
}

fn only_descends(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

pub(super) fn append_tree(bundle: &mut tar::Builder<impl Write>, root: &Path, name: &str) -> io::Result<()> {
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
