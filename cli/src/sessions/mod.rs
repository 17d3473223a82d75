//! Warm sessions: background processes that answer requests on sockets in a private directory.

use std::{
    env,
    fs::{self, DirBuilder, File},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::{
        fs::{DirBuilderExt, PermissionsExt},
        net::{UnixListener, UnixStream},
        process::CommandExt,
    },
    path::{self, PathBuf},
    process::{self, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::RecvTimeoutError,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    arguments::Session,
    client::ask,
    engine::{Engine, Event, Request},
    interrupt,
    settings::Settings,
};

const READY: &str = "ready";
const POLL_PERIOD: Duration = Duration::from_millis(50);

pub fn run(command: Session) -> Result<()> {
    match command {
        Session::Start { name, idle_timeout, settings } => start(&name, idle_timeout, &settings),
        Session::Serve { name } => serve(&name),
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
    let default = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("sparkbridge/sessions"));
    let chosen = env::var_os("SPARKBRIDGE_SESSIONS").map(PathBuf::from).or_else(default);
    let path = path::absolute(chosen.context("there is no home directory; set SPARKBRIDGE_SESSIONS")?)?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&path)
        .with_context(|| format!("cannot create {}", path.display()))?;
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

/// Each connection holds a clone while its request runs.
struct Activity {
    last_used: Mutex<Instant>,
    stopping: AtomicBool,
}

fn serve(name: &str) -> Result<()> {
    let (idle_timeout, settings): (Duration, Settings) = serde_json::from_reader(io::stdin())?;
    let (lock, socket) = (File::create(file(name, "lock")?)?, file(name, "socket")?);
    // Another command may be looking at it for a moment.
    let locked = (0..10).any(|_| lock.try_lock().inspect_err(|_| thread::sleep(POLL_PERIOD)).is_ok());
    ensure!(locked, "the session {name} is already running");
    let _ = fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket)
        .with_context(|| format!("cannot listen on {}; set SPARKBRIDGE_SESSIONS", socket.display()))?;
    fs::set_permissions(&socket, fs::Permissions::from_mode(0o600))?;
    let spark = settings.builder().connect()?;
    interrupt::catch()?;
    println!("{READY}");

    let activity =
        Arc::new(Activity { last_used: Mutex::new(Instant::now()), stopping: AtomicBool::new(false) });
    let (engine, connections) = (Engine::Here(spark.clone()), Arc::downgrade(&activity));
    thread::spawn(move || {
        for (client, activity) in
            listener.incoming().flatten().map_while(|client| Some((client, connections.upgrade()?)))
        {
            let engine = engine.clone();
            thread::spawn(move || answer(client, &engine, &activity));
        }
    });
    let is_idle = || {
        Arc::strong_count(&activity) == 1
            && activity.last_used.lock().unwrap_or_else(PoisonError::into_inner).elapsed() > idle_timeout
    };
    while !activity.stopping.load(Ordering::Relaxed) && !interrupt::take() && !is_idle() && spark.is_active()
    {
        thread::sleep(POLL_PERIOD * 4);
    }
    fs::remove_file(socket)?;
    Ok(spark.stop()?)
}

fn answer(mut client: UnixStream, engine: &Engine, activity: &Activity) -> Result<()> {
    let request: Request = rmp_serde::from_read(BufReader::new(&client))?;
    let is_use = !matches!(request, Request::Describe);
    activity.stopping.fetch_or(matches!(request, Request::Stop), Ordering::Relaxed);
    let reply = engine.send(request)?;
    client.set_read_timeout(Some(Duration::from_millis(1)))?;
    let mut forward = || loop {
        match reply.events.recv_timeout(POLL_PERIOD) {
            Ok(event) if client.write_all(&rmp_serde::to_vec_named(&event).ok()?).is_err() => return None,
            Ok(Event::End(_)) | Err(RecvTimeoutError::Disconnected) => return Some(()),
            // A client cancels by hanging up.
            Err(RecvTimeoutError::Timeout) if matches!(client.read(&mut [0]), Ok(0)) => return None,
            _ => {}
        }
    };
    forward();
    if is_use {
        *activity.last_used.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }
    Ok(())
}
