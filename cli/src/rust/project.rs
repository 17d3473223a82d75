//! Makes a crate of one file, in the cache, against the library that this command was built with.

use std::{
    fs::{self, File},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result};
use toml::{Table, Value};

use crate::folders;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.tar"));

pub fn cache() -> Result<PathBuf> {
    let root =
        folders::named_by("SPARKBRIDGE_CACHE").or_else(|| Some(dirs::cache_dir()?.join("sparkbridge")));
    folders::private(&root.context("there is no home directory; set SPARKBRIDGE_CACHE")?.join("rust"))
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..16].to_owned()
}

/// A file, split as cargo's own scripts are: a `#!` line, a manifest between `---` lines, and code.
pub struct Source {
    pub folder: PathBuf,
    pub file_name: String,
    /// With empty lines in place of the first two parts.
    pub code: String,
    manifest: Table,
    pub has_path_dependencies: bool,
}

impl Source {
    pub fn read(file: &Path) -> Result<Source> {
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        Source::parse(&path::absolute(file)?, text.trim_start_matches('\u{feff}'))
    }

    pub fn parse(file: &Path, text: &str) -> Result<Source> {
        let lines: Vec<_> = text.lines().collect();
        let is_preamble =
            |line: &&&str| line.trim().is_empty() || (line.starts_with("#!") && !line.starts_with("#!["));
        let mut start = lines.iter().take_while(is_preamble).count();
        let mut manifest = Table::new();
        if lines.get(start).is_some_and(|line| line.starts_with("---")) {
            let length = lines[start + 1..].iter().position(|line| line.trim_end() == "---");
            let length =
                length.with_context(|| format!("the manifest in {} has no closing ---", file.display()))?;
            let table = "\n".repeat(start + 1) + &lines[start + 1..][..length].join("\n");
            manifest =
                table.parse().with_context(|| format!("the manifest in {} is not TOML", file.display()))?;
            start += length + 2;
        }
        let (folder, mut has_path_dependencies) = (file.parent().unwrap_or(file).to_owned(), false);
        let dependencies =
            manifest.get_mut("dependencies").and_then(Value::as_table_mut).into_iter().flatten();
        for relative in dependencies.filter_map(|(_, dependency)| dependency.get_mut("path")) {
            *relative = folder.join(relative.as_str().unwrap_or_default()).display().to_string().into();
            has_path_dependencies = true;
        }
        let (file_name, code) = (
            file.file_name().unwrap_or_default().display().to_string(),
            "\n".repeat(start) + &lines[start..].join("\n"),
        );
        Ok(Source { folder, file_name, code, manifest, has_path_dependencies })
    }
}

pub struct Project {
    pub directory: PathBuf,
    pub name: String,
    /// Of everything that was written.
    pub fingerprint: String,
    /// Two runs of one file build one after the other.
    _lock: File,
}

impl Project {
    pub fn write(source: &Source, code: &str, is_package: bool) -> Result<Project> {
        let (library, place) =
            (library()?, hash(format!("{:?}", (&source.folder, &source.file_name, is_package))));
        let (name, directory) = (format!("script_{place}"), cache()?.join("scripts").join(place));
        fs::create_dir_all(directory.join("src"))?;
        let lock = File::create(directory.join(".lock"))?;
        lock.lock()?;

        let (file, library_path) = (format!("src/{}", source.file_name), library.display().to_string());
        let (package_name, target_name, target_file) = (name.clone(), name.clone(), file.clone());
        let mut manifest = toml::toml! {
            [package]
            name = package_name
            edition = "2024"
            [workspace]
            [dependencies]
            serde = { version = "1", features = ["derive"] }
            [profile.dev]
            debug = "line-tables-only"
            [profile.dev.package."*"]
            debug = false
        };
        let target = Value::from(toml::toml! { name = target_name path = target_file });
        let mut own = toml::toml! { path = library_path };
        if is_package {
            own.insert("default-features".to_owned(), false.into());
            manifest.insert("lib".to_owned(), target);
        } else {
            manifest.insert("bin".to_owned(), vec![target].into());
        }
        merge(&mut manifest, toml::toml! { [dependencies] sparkbridge = own });
        merge(&mut manifest, source.manifest.clone());

        let manifest = manifest.to_string();
        if write_if_changed(&directory.join("Cargo.toml"), &manifest)? {
            fs::copy(library.join("Cargo.lock"), directory.join("Cargo.lock"))?;
        }
        write_if_changed(&directory.join(file), code)?;
        Ok(Project { directory, name, fingerprint: hash(manifest + code), _lock: lock })
    }
}

fn merge(base: &mut Table, more: Table) {
    for (key, value) in more {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(value)) => merge(inner, value),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

/// Cargo goes by files' times.
fn write_if_changed(file: &Path, text: &str) -> Result<bool> {
    let changed = !fs::read_to_string(file).is_ok_and(|present| present == text);
    if changed {
        fs::write(file, text)?;
    }
    Ok(changed)
}

/// The library's sources, unpacked once, as a crate without its tests and its workspace.
fn library() -> Result<PathBuf> {
    let directory = cache()?.join(format!("library-{}", hash(LIBRARY)));
    if !directory.exists() {
        let draft = tempfile::tempdir_in(cache()?)?;
        tar::Archive::new(LIBRARY).unpack(&draft)?;
        let mut manifest: Table = fs::read_to_string(draft.path().join("Cargo.toml"))?.parse()?;
        manifest.retain(|key, _| {
            !["workspace", "test", "bench", "example", "dev-dependencies", "profile"].contains(&key)
        });
        fs::write(draft.path().join("Cargo.toml"), manifest.to_string())?;
        // Another run may have got there first.
        fs::rename(&draft, &directory)
            .or_else(|error| if directory.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(directory)
}
