//! A warm session's own process.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Write},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::RecvTimeoutError,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{POLL_PERIOD, READY, file};
use crate::{
    engine::{Engine, Event, Request},
    interrupt,
    settings::Settings,
};

/// Each connection holds a clone while its request runs.
struct Activity {
    last_used: Mutex<Instant>,
    stopping: AtomicBool,
}

pub fn serve(name: &str) -> Result<()> {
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
