//! Copies a crate with the crates that it reaches by path, and their workspaces' manifests, so that it builds
//! anywhere and cargo writes nothing in the original.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs::{self, File},
    io,
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use toml::{Table, Value};
use walkdir::{DirEntry, WalkDir};

use super::manifests;

/// All paths are canonical.
#[derive(Default)]
pub(super) struct Snapshot {
    root: PathBuf,
    /// Each crate's workspace.
    crates: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The edited manifests of the crates and the workspaces.
    manifests: BTreeMap<PathBuf, Table>,
    waiting: Vec<PathBuf>,
    uses_git: bool,
}

impl Snapshot {
    pub fn of(directory: &Path, boundary: &Path) -> io::Result<Snapshot> {
        let mut snapshot = Snapshot { root: directory.to_owned(), ..Snapshot::default() };
        snapshot.add_crate(directory, boundary)?;
        if snapshot.name().is_empty() {
            return Err(io::Error::other(
                "its Cargo.toml has no [package]; name one of the workspace's crates",
            ));
        }
        let workspace = snapshot.workspace().to_owned();
        snapshot.follow(&workspace, manifests::overrides)?;
        while let Some(next) = snapshot.waiting.pop() {
            if !snapshot.crates.contains_key(&next) {
                snapshot.add_crate(&next, boundary)?;
            }
        }
        snapshot.trim_workspaces();
        Ok(snapshot)
    }

    pub fn name(&self) -> &str {
        self.manifests[&self.root]
            .get("package")
            .and_then(|package| package.get("name")?.as_str())
            .unwrap_or("")
    }

    pub fn uses_git(&self) -> bool {
        self.uses_git
    }

    pub fn is_locked(&self) -> bool {
        self.workspace().join("Cargo.lock").exists()
    }

    /// Where the crate is within a copy.
    pub fn directory(&self) -> PathBuf {
        self.place(&self.root)
    }

    pub fn write(&self, copy: &Path, not_copied: &[PathBuf]) -> io::Result<()> {
        for directory in self.crates.keys() {
            copy_crate(directory, &copy.join(self.place(directory)), not_copied)?;
        }
        for (directory, manifest) in &self.manifests {
            let place = copy.join(self.place(directory));
            write_file(&place.join("Cargo.toml"), manifest.to_string().as_bytes())?;
            let applies = [&*self.root, self.workspace()].contains(&&**directory);
            for name in ["Cargo.lock", ".cargo/config.toml", ".cargo/config"] {
                if applies && directory.join(name).is_file() {
                    write_file(&place.join(name), &fs::read(directory.join(name))?)?;
                }
            }
        }
        Ok(())
    }

    fn workspace(&self) -> &Path {
        self.crates[&self.root].as_deref().unwrap_or(&self.root)
    }

    /// The directories keep their positions below the deepest one that holds them all.
    fn place(&self, directory: &Path) -> PathBuf {
        let holds_all = |above: &&Path| self.manifests.keys().all(|other| other.starts_with(above));
        directory
            .iter()
            .skip(directory.ancestors().find(holds_all).map_or(1, |above| above.iter().count()))
            .collect()
    }

    fn manifest(&mut self, directory: &Path) -> io::Result<&mut Table> {
        Ok(match self.manifests.entry(directory.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(manifests::read(directory)?),
        })
    }

    fn add_crate(&mut self, directory: &Path, boundary: &Path) -> io::Result<()> {
        let manifest = self.manifest(directory)?;
        manifests::drop_dev_dependencies(manifest);
        let workspace = manifests::workspace_of(directory, manifest, boundary)?;
        if let (Some(root), Some(named)) =
            (&workspace, manifest.get_mut("package").and_then(|package| package.get_mut("workspace")))
        {
            *named = manifests::relative(directory, root);
        }
        let inherited = manifests::dependencies(manifest)
            .into_iter()
            .filter(|(_, entry)| entry.contains_key("workspace"));
        let inherited: Vec<_> = inherited.map(|(name, _)| name.clone()).collect();
        self.follow(directory, |manifest| {
            manifests::dependencies(manifest).into_iter().map(|(_, entry)| entry).collect()
        })?;
        if let Some(root) = &workspace {
            self.follow(root, |manifest| {
                let shared =
                    manifest.get_mut("workspace").and_then(Value::as_table_mut).map(manifests::dependencies);
                shared
                    .into_iter()
                    .flatten()
                    .filter(|(name, _)| inherited.contains(name))
                    .map(|(_, entry)| entry)
                    .collect()
            })?;
        }
        self.crates.insert(directory.to_owned(), workspace);
        Ok(())
    }

    /// Queues the crates that some entries of a manifest name by path, and makes those paths hold in a copy.
    fn follow(
        &mut self,
        directory: &Path,
        entries: impl FnOnce(&mut Table) -> Vec<&mut Table>,
    ) -> io::Result<()> {
        let (mut found, mut uses_git) = (Vec::new(), false);
        for entry in entries(self.manifest(directory)?) {
            uses_git |= entry.contains_key("git");
            if let Some(path) = entry.get("path").and_then(Value::as_str) {
                let target = manifests::resolve(directory, path)?;
                entry.insert("path".to_owned(), manifests::relative(directory, &target));
                found.push(target);
            }
        }
        self.waiting.extend(found);
        self.uses_git |= uses_git;
        Ok(())
    }

    fn trim_workspaces(&mut self) {
        for (directory, manifest) in &mut self.manifests {
            if !self.crates.contains_key(directory) {
                manifests::drop_package(manifest);
            }
            if let Some(Value::Table(workspace)) = manifest.get_mut("workspace") {
                let members = self.crates.iter().filter(|(_, root)| root.as_ref() == Some(directory));
                let members: Vec<_> =
                    members.map(|(member, _)| manifests::relative(directory, member)).collect();
                workspace.insert("members".to_owned(), members.into());
                workspace.remove("default-members");
            } else if *directory == self.root && self.crates[directory].is_none() {
                // Or cargo would join it to a workspace that happens to be above the copy.
                let inside =
                    self.crates.keys().filter(|other| *other != directory && other.starts_with(directory));
                let inside: Vec<_> = inside.map(|other| manifests::relative(directory, other)).collect();
                let alone = Table::from_iter([("exclude".to_owned(), inside.into())]);
                manifest.insert("workspace".to_owned(), alone.into());
            }
        }
    }
}

/// Like `cargo package`, it leaves out hidden files, build output and other crates.
fn copy_crate(from: &Path, to: &Path, not_copied: &[PathBuf]) -> io::Result<()> {
    let is_left_out = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".")
            || (entry.depth() == 1 && entry.file_name() == "target")
            || ["Cargo.toml", "CACHEDIR.TAG"].iter().any(|mark| entry.path().join(mark).exists())
            || not_copied.iter().any(|path| path == entry.path())
    };
    for entry in WalkDir::new(from)
        .follow_links(true)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_left_out(entry))
    {
        let entry = match entry {
            // An editor's lock, or another link to nothing.
            Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => {
                continue;
            }
            entry => entry?,
        };
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_file() {
            // A new file, because cargo goes by its time, and must be able to write to the lock file.
            let executable = fs::metadata(entry.path())?.mode() & 0o111;
            let mut file =
                File::options().write(true).create_new(true).mode(0o644 | executable).open(copy)?;
            io::copy(&mut File::open(entry.path())?, &mut file)?;
        }
    }
    Ok(())
}

pub(super) fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents)
}
