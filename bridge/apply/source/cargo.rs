//! Runs cargo with the user's configuration, but with its downloads, output and temporary files in one directory.

use std::{
    env,
    ffi::OsString,
    fs, io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde::Deserialize;

use super::Flags;

const MAX_REPORTED_LINES: usize = 300;
const PROGRESS: [&str; 9] = [
    "Adding",
    "Blocking",
    "Compiling",
    "Downloaded",
    "Downloading",
    "Locking",
    "Removing",
    "Updating",
    "Vendoring",
];

pub(super) struct Cargo {
    /// Cargo and rustup find a project's settings from here.
    current_dir: PathBuf,
    /// `None` leaves cargo its usual home.
    home: Option<PathBuf>,
    /// The usual home's configuration, if cargo would not find it.
    users_config: Option<PathBuf>,
    target: PathBuf,
    temporary: PathBuf,
}

/// A line of cargo's JSON output.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

impl Cargo {
    /// With `kept_target` it runs as the user's own builds do. Otherwise it writes only in `work`.
    pub fn new(current_dir: &Path, work: &Path, kept_target: Option<PathBuf>) -> io::Result<Cargo> {
        let temporary = work.join("tmp");
        fs::create_dir_all(&temporary)?;
        let home = kept_target.is_none().then(|| work.join("home"));
        let users_home =
            env::var_os("CARGO_HOME").map(PathBuf::from).or(dirs::home_dir().map(|home| home.join(".cargo")));
        let mut users_config = None;
        if let (Some(home), Some(Ok(users_home))) = (&home, users_home.map(fs::canonicalize)) {
            fs::create_dir_all(home)?;
            for name in ["credentials", "credentials.toml"] {
                if users_home.join(name).exists() && !home.join(name).exists() {
                    symlink(users_home.join(name), home.join(name))?;
                }
            }
            // Named rather than linked, because the paths in it are relative to where it is.
            if !current_dir.ancestors().any(|above| above.join(".cargo") == users_home) {
                users_config = ["config", "config.toml"]
                    .map(|name| users_home.join(name))
                    .into_iter()
                    .find(|file| file.exists());
            }
        }
        let target = kept_target.unwrap_or_else(|| work.join("target"));
        Ok(Cargo { current_dir: current_dir.to_owned(), home, users_config, target, temporary })
    }

    /// Builds the crate in `directory` as a `cdylib`, and returns the library's path.
    pub fn build(&self, directory: &Path, flags: &Flags, extra: &[OsString]) -> io::Result<PathBuf> {
        let profile = flags.profile.as_deref().unwrap_or("release");
        let target = toml::Value::from(self.target.to_string_lossy().as_ref());
        let mut arguments: Vec<OsString> = [
            "--lib",
            "--crate-type=cdylib",
            "--message-format=json-render-diagnostics",
            &format!("--profile={profile}"),
            &format!("--config=build.build-dir={target}"),
            // A panic must fail only its task.
            &format!("--config=profile.{profile}.panic='unwind'"),
            "--target-dir",
        ]
        .map(Into::into)
        .into();
        arguments.push(self.target.clone().into());
        arguments.extend(extra.iter().cloned().chain(flags.arguments.iter().map(Into::into)));
        let printed = self.run(directory, "rustc", &arguments)?;

        let manifest = fs::canonicalize(directory.join("Cargo.toml"))?;
        let artifacts = printed.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
        let own = artifacts
            .filter(|artifact| fs::canonicalize(&artifact.manifest_path).is_ok_and(|path| path == manifest));
        let is_library = |file: &PathBuf| {
            file.extension().is_some_and(|extension| extension == "so" || extension == "dylib")
        };
        own.flat_map(|artifact| artifact.filenames)
            .find(is_library)
            .ok_or_else(|| io::Error::other("cargo made no library"))
    }

    /// Returns what cargo printed. Its error carries the compiler's message.
    pub fn run(&self, directory: &Path, action: &str, arguments: &[OsString]) -> io::Result<String> {
        let mut command = Command::new("cargo");
        command.args([action, "--color=never", "--manifest-path"]).arg(directory.join("Cargo.toml"));
        if let Some(config) = &self.users_config {
            command.arg("--config").arg(config);
        }
        // A quiet `cargo vendor` does not print its configuration.
        command
            .arg("--config=term.quiet=false")
            .args(arguments)
            .current_dir(&self.current_dir)
            .stdin(Stdio::null());
        command.env("TMPDIR", &self.temporary).envs(self.home.iter().map(|home| ("CARGO_HOME", home)));
        let output = command.env("RUSTUP_AUTO_INSTALL", "0").output().map_err(|error| {
            io::Error::other(format!(
                "cargo cannot be run from PATH ({error}). An executor's PATH is set by spark.executorEnv.PATH. \
                 Package::library needs no cargo, and Build::OnDriver none on executors"
            ))
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let report = report(&String::from_utf8_lossy(&output.stderr));
        Err(io::Error::other(format!("cargo {action} failed ({}):\n{report}", output.status)))
    }
}

/// Starts at the first error, so that warnings cannot crowd it out.
fn report(printed: &str) -> String {
    let is_progress = |line: &&str| {
        line.starts_with(' ') && PROGRESS.iter().any(|verb| line.trim_start().starts_with(verb))
    };
    let lines: Vec<_> = printed.lines().filter(|line| !is_progress(line)).collect();
    let lines = &lines[lines.iter().position(|line| line.starts_with("error")).unwrap_or(0)..];
    match lines.split_at_checked(MAX_REPORTED_LINES) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{}\n({} more lines)", first.join("\n"), rest.len())
        }
        _ => lines.join("\n"),
    }
}
