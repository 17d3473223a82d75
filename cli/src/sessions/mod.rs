//! Warm sessions: background processes that answer requests on sockets in a private directory.

mod server;

use std::{
    env,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::PathBuf,
    process::{self, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    arguments::Session,
    client::ask,
    engine::{Engine, Request},
    folders,
    settings::Settings,
};

const READY: &str = "ready";
const POLL_PERIOD: Duration = Duration::from_millis(50);

pub fn run(command: Session) -> Result<()> {
    match command {
        Session::Start { name, idle_timeout, settings } => start(&name, idle_timeout, &settings),
        Session::Serve { name } => server::serve(&name),
        Session::List => running()?.iter().try_for_each(|name| {
            let state = engine(name).and_then(|engine| ask(&engine, Request::Describe));
            Ok(writeln!(
                io::stdout(),
                "{name}\t{}",
                state.as_deref().map_or("starting or stopping", str::trim)
            )?)
        }),
        Session::Stop { name: Some(name), .. } => stop(&name),
        Session::Stop { .. } => running()?.iter().try_for_each(|name| stop(name)),
    }
}

/// Only its owner can enter it, which also refuses a directory that is another user's.
fn directory() -> Result<PathBuf> {
    let default = || Some(folders::state()?.join("sessions"));
    let chosen = folders::named_by("SPARKBRIDGE_SESSIONS").or_else(default);
    let path = folders::private(&chosen.context("there is no home directory; set SPARKBRIDGE_SESSIONS")?)?;
    ensure!(
        fs::metadata(&path)?.permissions().mode() & 0o077 == 0,
        "other users can enter {}; run chmod 700 on it",
        path.display()
    );
    Ok(path)
}

fn file(name: &str, extension: &str) -> Result<PathBuf> {
    let is_plain =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    ensure!(is_plain, "a session's name is letters, digits, dashes and underscores");
    Ok(directory()?.join(format!("{name}.{extension}")))
}

/// A session holds its lock for as long as its process lives.
fn is_running(name: &str) -> Result<bool> {
    Ok(File::open(file(name, "lock")?).is_ok_and(|lock| lock.try_lock_shared().is_err()))
}

fn running() -> Result<Vec<String>> {
    let entries = fs::read_dir(directory()?)?.flatten();
    let names =
        entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".lock")?.to_owned()));
    let mut names: Vec<_> = names.filter(|name| is_running(name).unwrap_or(false)).collect();
    names.sort();
    Ok(names)
}

pub fn engine(name: &str) -> Result<Engine> {
    ensure!(
        is_running(name)?,
        "no session {name} is running; start it with: sparkbridge session start {name}"
    );
    Ok(Engine::Warm(file(name, "socket")?))
}

fn start(name: &str, idle_timeout: Duration, settings: &Settings) -> Result<()> {
    ensure!(!is_running(name)?, "the session {name} is already running");
    let (log, mut server) = (file(name, "log")?, process::Command::new(env::current_exe()?));
    server.args(["session", "serve", name]).process_group(0);
    let mut server =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?;
    // Not as arguments: some are secrets, and the process lives long.
    serde_json::to_writer(server.stdin.take().context("no pipe")?, &(idle_timeout, settings))?;
    let mut answer = String::new();
    BufReader::new(server.stdout.take().context("no pipe")?).read_line(&mut answer)?;
    if answer.trim() != READY {
        server.wait()?;
        let log = fs::read_to_string(log)?;
        bail!("{}", log.rsplit_once("error: ").map_or(&*log, |(_, error)| error).trim());
    }
    eprintln!("Use it with: sparkbridge sql --session {name}");
    Ok(())
}

fn stop(name: &str) -> Result<()> {
    // It may end before it answers.
    let _ = ask(&engine(name)?, Request::Stop);
    let began = Instant::now();
    while is_running(name)? {
        ensure!(
            began.elapsed() < Duration::from_secs(60),
            "the session {name} has not stopped; see {}",
            file(name, "log")?.display()
        );
        thread::sleep(POLL_PERIOD);
    }
    Ok(())
}
