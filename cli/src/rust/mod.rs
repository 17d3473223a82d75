//! Single Rust files: scripts to run, and functions to load.

mod project;

use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use project::{Project, Source, cache};

use crate::{arguments::Run, engine::Request};

const PRELUDE: &str = "#[allow(unused_imports)]\nuse sparkbridge::prelude::*;";

pub fn run_script(arguments: &Run) -> Result<()> {
    let (script, rest) = arguments.command.split_first().context("no script")?;
    let program = build(&Source::read(Path::new(script))?, arguments.debug)?;
    let failure = Command::new(program).arg0(script).args(rest).env("SPARKBRIDGE_INSTALL", "1").exec();
    Err(failure).context("cannot start the built script")
}

/// Builds the dependencies that every script has.
pub fn prebuild() -> Result<()> {
    build(&Source::parse(Path::new("empty.rs"), "fn main() {}")?, false).map(drop)
}

fn target_directory() -> Result<PathBuf> {
    env::var_os("CARGO_TARGET_DIR")
        .map_or_else(|| Ok(cache()?.join("target")), |chosen| Ok(std::path::absolute(chosen)?))
}

fn build(source: &Source, debug: bool) -> Result<PathBuf> {
    // On the first line, so that the compiler's line numbers are the script's.
    let code = if source.code.lines().any(|line| line.contains("fn main(")) {
        format!("{}\n{PRELUDE}\n", source.code)
    } else {
        format!("fn main() -> FunctionResult<()> {{ {}\n; Ok(()) }}\n{PRELUDE}\n", source.code)
    };
    let project = Project::write(source, &code, false)?;
    let (profile, folder) = if debug { ("dev", "debug") } else { ("release", "release") };
    let (program, stamp) =
        (project.directory.join(folder), project.directory.join(format!("{folder}.built")));
    // Only cargo can tell whether another crate on this machine has changed.
    if program.exists()
        && !source.has_path_dependencies
        && fs::read_to_string(&stamp).is_ok_and(|built| built == project.fingerprint)
    {
        return Ok(program);
    }
    let mut cargo = Command::new("cargo");
    cargo
        .args(["rustc", "--bin", &project.name, "--profile", profile, "--target-dir"])
        .arg(target_directory()?);
    cargo
        .args(["--", "-A", "redundant_semicolons", "--remap-path-prefix"])
        .arg(format!("src={}", source.folder.display()));
    let built = cargo.current_dir(&project.directory).stdin(Stdio::null()).stdout(std::io::stderr()).status();
    ensure!(
        built.context("cannot run cargo; install Rust to run scripts")?.success(),
        "{} does not build",
        source.file_name
    );
    // By a new file, since an earlier build may be running.
    fs::copy(target_directory()?.join(folder).join(&project.name), program.with_extension("draft"))?;
    fs::rename(program.with_extension("draft"), &program)?;
    fs::write(stamp, &project.fingerprint)?;
    Ok(program)
}

/// Unless the file has an `export!` of its own, each `pub fn` at its top level is a scalar function.
pub fn functions_request(file: &Path) -> Result<Request> {
    let source = Source::read(file)?;
    let names = source.code.lines().filter_map(|line| line.strip_prefix("pub fn ")?.split(['(', '<']).next());
    let exports: String = names.map(|name| format!("Export::udf({name:?}, {name}),")).collect();
    let code = if source.code.contains("export!") {
        format!("{}\n{PRELUDE}\n", source.code)
    } else {
        ensure!(!exports.is_empty(), "{} has no `pub fn` and no `sparkbridge::export!`", file.display());
        format!("{}\n{PRELUDE}\nsparkbridge::export! {{ {exports} }}\n", source.code)
    };
    let profile = env::var("SPARKBRIDGE_LOAD_PROFILE").unwrap_or_else(|_| "release".to_owned());
    Ok(Request::Load {
        package: Project::write(&source, &code, true)?.directory,
        profile,
        cache: cache()?.join("functions"),
    })
}
