//! Reads and edits `Cargo.toml` files.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use toml::{Table, Value};

pub(super) fn read(directory: &Path) -> io::Result<Table> {
    let path = directory.join("Cargo.toml");
    let unreadable = |error: &dyn std::fmt::Display| io::Error::other(format!("{}: {error}", path.display()));
    fs::read_to_string(&path).map_err(|error| unreadable(&error))?.parse().map_err(|error| unreadable(&error))
}

/// The canonical form of a path that a manifest in `directory` gives.
pub(super) fn resolve(directory: &Path, path: &str) -> io::Result<PathBuf> {
    fs::canonicalize(directory.join(path)).map_err(|error| {
        io::Error::other(format!("{}/Cargo.toml names {path}: {error}", directory.display()))
    })
}

/// From one canonical directory to another.
pub(super) fn relative(from: &Path, to: &Path) -> Value {
    let shared = from.components().zip(to.components()).take_while(|(from, to)| from == to).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf =
        [Component::CurDir].into_iter().chain(up).chain(to.components().skip(shared)).collect();
    path.to_string_lossy().as_ref().into()
}

/// The root of the workspace of the crate in `directory`, found as cargo finds it.
pub(super) fn workspace_of(
    directory: &Path,
    manifest: &Table,
    boundary: &Path,
) -> io::Result<Option<PathBuf>> {
    if manifest.contains_key("workspace") {
        return Ok(Some(directory.to_owned()));
    }
    if let Some(root) = manifest.get("package").and_then(|package| package.get("workspace")?.as_str()) {
        return resolve(directory, root).map(Some);
    }
    let inside = |above: &&Path| above.starts_with(boundary) || !directory.starts_with(boundary);
    for above in
        directory.ancestors().skip(1).take_while(inside).filter(|above| above.join("Cargo.toml").exists())
    {
        if let Some(workspace) = read(above)?.get("workspace") {
            let lists = |key| {
                let paths = workspace.get(key).and_then(Value::as_array).into_iter().flatten();
                paths.filter_map(Value::as_str).any(|path| directory.starts_with(above.join(path)))
            };
            if lists("members") || !lists("exclude") {
                return Ok(Some(above.to_owned()));
            }
        }
    }
    Ok(None)
}

fn tables(table: &mut Table) -> impl Iterator<Item = (&String, &mut Table)> {
    table.iter_mut().filter_map(|(key, value)| Some((key, value.as_table_mut()?)))
}

/// The dependencies that a build of the library may need, other than those that are only a version.
pub(super) fn dependencies(manifest: &mut Table) -> Vec<(&String, &mut Table)> {
    let mut found = Vec::new();
    for (key, table) in tables(manifest) {
        match key.as_str() {
            "dependencies" | "build-dependencies" | "build_dependencies" => found.extend(tables(table)),
            "target" => found.extend(tables(table).flat_map(|(_, platform)| dependencies(platform))),
            _ => {}
        }
    }
    found
}

/// The entries of `[patch]` and `[replace]`.
pub(super) fn overrides(manifest: &mut Table) -> Vec<&mut Table> {
    let mut found = Vec::new();
    for (key, table) in tables(manifest) {
        match key.as_str() {
            "patch" => found.extend(tables(table).flat_map(|(_, registry)| tables(registry))),
            "replace" => found.extend(tables(table)),
            _ => {}
        }
    }
    found.into_iter().map(|(_, entry)| entry).collect()
}

/// Cargo would otherwise want them all present, though a library is built without them.
pub(super) fn drop_dev_dependencies(manifest: &mut Table) {
    let (mut dropped, mut kept) = (Table::new(), Vec::new());
    let mut sift = |table: &mut Table| {
        for key in ["dev-dependencies", "dev_dependencies"] {
            dropped.extend(table.remove(key).and_then(|list| list.as_table().cloned()).unwrap_or_default());
        }
        let lists = tables(table).filter(|(key, _)| key.ends_with("dependencies"));
        kept.extend(lists.flat_map(|(_, list)| list.keys().cloned()));
    };
    sift(manifest);
    let platforms = manifest.get_mut("target").and_then(Value::as_table_mut).into_iter().flat_map(tables);
    platforms.for_each(|(_, platform)| sift(platform));
    let is_gone = |name: &str| dropped.contains_key(name) && !kept.iter().any(|other| other == name);
    let features = manifest.get_mut("features").and_then(Value::as_table_mut).into_iter().flatten();
    for enabled in features.filter_map(|(_, enabled)| enabled.as_array_mut()) {
        enabled.retain(|item| {
            !item.as_str().and_then(|item| item.split_once('/')).is_some_and(|(name, _)| is_gone(name))
        });
    }
}

/// Leaves only the workspace of a root whose own crate is not shipped.
pub(super) fn drop_package(manifest: &mut Table) {
    let package = |key| manifest.get("package")?.get(key);
    let inherited_edition = || manifest.get("workspace")?.get("package")?.get("edition")?.as_str();
    let implied = match package("edition").and_then(|edition| edition.as_str().or_else(inherited_edition)) {
        None | Some("2015" | "2018") => None,
        Some("2021") => Some("2".into()),
        Some(_) => Some("3".into()),
    };
    let resolver = package("resolver").cloned().or(implied);
    manifest.retain(|key, _| ["cargo-features", "workspace", "profile", "patch", "replace"].contains(&key));
    if let (Some(resolver), Some(Value::Table(workspace))) = (resolver, manifest.get_mut("workspace")) {
        workspace.entry("resolver").or_insert(resolver);
    }
}
