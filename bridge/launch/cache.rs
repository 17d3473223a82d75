//! The per-user cache. Entries appear by atomic rename, so reading one needs no lock and no write access.

use std::{
    cmp::Reverse,
    env,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{self, Path, PathBuf},
};

use crate::error::{Error, IoContext, Result};

const HINT: &str = "set SPARKBRIDGE_CACHE to a directory that only you can write to";

/// The folder that holds entries of one kind. It may not exist yet.
pub(super) fn shelf(kind: &str) -> Result<PathBuf> {
    let root = env::var_os("SPARKBRIDGE_CACHE")
        .filter(|path| !path.is_empty())
        .and_then(|path| path::absolute(path).ok())
        .or_else(|| Some(dirs::cache_dir()?.join("sparkbridge")))
        .ok_or_else(|| Error::Launch(format!("this user has no cache directory; {HINT}")))?;
    if let Ok(metadata) = fs::metadata(&root) {
        // SAFETY: `geteuid` and `getegid` have no preconditions.
        let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
        // The cache holds code, so whoever can write to it can run code as this user.
        let others = if metadata.gid() == group { 0o002 } else { 0o022 };
        if ![user, 0].contains(&metadata.uid()) || metadata.mode() & others != 0 {
            return Err(Error::Launch(format!(
                "other users can write to the cache {}; {HINT}",
                root.display()
            )));
        }
    }
    Ok(root.join(kind))
}

/// The path of an entry. If it is missing, `build` makes it at a temporary path while other processes wait.
pub(super) fn entry(kind: &str, name: &str, build: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let shelf = shelf(kind)?;
    let path = shelf.join(name);
    if path.exists() {
        return Ok(path);
    }
    let writing = || format!("write to the cache {} ({HINT})", shelf.display());
    let _lock = lock(&shelf).doing(writing)?;
    if !path.exists() {
        // Only the lock's holder builds, so anything here was left by a process that died.
        let workshop = shelf.join(".building");
        let _ = fs::remove_dir_all(&workshop);
        fs::create_dir(&workshop).doing(writing)?;
        // A builder's child can outlive it; the process id keeps such a child out of this entry.
        let draft = workshop.join(format!("{}-{name}", std::process::id()));
        let built = build(&draft).and_then(|()| publish(&draft, &path).doing(writing));
        let _ = fs::remove_dir_all(&workshop);
        built?;
    }
    Ok(path)
}

fn lock(shelf: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(shelf.parent().unwrap_or(shelf))?;
    fs::create_dir_all(shelf)?;
    let file = File::create(shelf.join(".lock"))?;
    file.lock()?;
    Ok(file)
}

fn publish(draft: &Path, path: &Path) -> io::Result<()> {
    File::open(draft)?.sync_all()?;
    fs::rename(draft, path)
}

/// Deletes all but the `keep` most recently used files of a kind.
pub(super) fn prune(kind: &str, keep: usize) {
    let Ok(Ok(entries)) = shelf(kind).map(fs::read_dir) else { return };
    let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> =
        visible.filter_map(|file| Some((file.metadata().ok()?.atime(), file.path()))).collect();
    files.sort_by_key(|(used, _)| Reverse(*used));
    for (_, path) in files.iter().skip(keep) {
        let _ = fs::remove_file(path);
    }
}

/// A short name for a list of inputs.
pub(super) fn key(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hash = blake3::Hasher::new();
    for part in parts {
        hash.update(part.as_ref().as_bytes()).update(&[0]);
    }
    hash.finalize().to_hex()[..24].to_owned()
}

/// A file's path, size and modification time, which is also how the JVM recognises a jar.
pub(super) fn fingerprint(path: &Path) -> String {
    let stamp = fs::metadata(path).map(|metadata| (metadata.len(), metadata.mtime())).ok();
    format!("{} {stamp:?}", path.display())
}
