//! The way to an edge node. It connects when it is needed, and again after a drop.

use std::{
    fs::File,
    io::{self, Write},
    sync::{Arc, Mutex, PoisonError, Weak},
    time::{Duration, Instant},
};

use super::shell::{Fault, Route, Shell};
use crate::error::{Error, IoContext, Result};

const PATIENCE: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Trying again after these could lock the account.
const REJECTIONS: [&str; 3] =
    ["Permission denied (", "Too many authentication", "Host key verification failed"];

/// Handles share a link, so that a password is asked for once.
static LINKS: Mutex<Vec<Weak<Link>>> = Mutex::new(Vec::new());

#[derive(Debug)]
pub(super) struct Link {
    route: Route,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    shell: Option<Shell>,
    has_connected: bool,
    outage: Option<Outage>,
}

#[derive(Debug)]
struct Outage {
    began: Instant,
    next_attempt: Instant,
    error: Error,
}

/// Whether a wait should go on after this error.
pub(in crate::jobs) fn is_passing(error: &Error) -> bool {
    matches!(error, Error::Io { kind: io::ErrorKind::ConnectionReset, .. })
}

pub(super) fn is_disconnection(error: &Error) -> bool {
    is_passing(error) || matches!(error, Error::Io { kind: io::ErrorKind::NotConnected, .. })
}

impl Link {
    pub fn along(route: &Route) -> Arc<Link> {
        let mut links = LINKS.lock().unwrap_or_else(PoisonError::into_inner);
        links.retain(|link| link.strong_count() > 0);
        links.iter().filter_map(Weak::upgrade).find(|link| link.route == *route).unwrap_or_else(|| {
            let link = Arc::new(Link { route: route.clone(), state: Mutex::default() });
            links.push(Arc::downgrade(&link));
            link
        })
    }

    /// What a script prints. It may run twice.
    pub fn ask(&self, action: &str, script: &str) -> Result<Vec<u8>> {
        self.using(action, |shell| {
            let mut output = Vec::new();
            shell.run(script, None, &mut output).map(|()| output)
        })
    }

    pub fn send(&self, action: &str, script: &str, input: &File) -> Result<()> {
        self.using(action, |shell| shell.run(script, Some(input), &mut io::sink()))
    }

    /// Appends to `file` what a script prints. The script is made from the file's length, so it can resume.
    pub fn fetch(&self, action: &str, file: &File, script: impl Fn(u64) -> io::Result<String>) -> Result<()> {
        self.using(action, |shell| {
            let script = file.metadata().and_then(|it| script(it.len())).map_err(Fault::Local)?;
            let mut output = io::BufWriter::new(file);
            shell.run(&script, None, &mut output)?;
            output.flush().map_err(Fault::Local)
        })
    }

    fn using<T>(&self, action: &str, mut request: impl FnMut(&mut Shell) -> Result<T, Fault>) -> Result<T> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outage) = state.outage.as_ref().filter(|outage| Instant::now() < outage.next_attempt) {
            return Err(outage.error.clone());
        }
        let was_open = state.shell.is_some();
        let mut outcome = self.attempt(&mut state, &mut request);
        if was_open && matches!(outcome, Err(Fault::Dropped(_))) {
            outcome = self.attempt(&mut state, &mut request);
        }
        let node = &self.route.destination;
        let began = state.outage.take().map(|outage| outage.began);
        match outcome {
            Ok(value) => Ok(value),
            Err(Fault::Local(error)) => Err(error).doing(|| action.to_owned()),
            Err(Fault::Refused(errors)) => Err(Error::Launch(format!("cannot {action} on {node}: {errors}"))),
            Err(Fault::Dropped(complaint)) => {
                let began = began.unwrap_or_else(|| {
                    tracing::warn!("the connection to {node} failed: {complaint}");
                    Instant::now()
                });
                let is_rejected = REJECTIONS.iter().any(|words| complaint.contains(words));
                let may_pass = state.has_connected && !is_rejected && began.elapsed() < PATIENCE;
                let kind =
                    if may_pass { io::ErrorKind::ConnectionReset } else { io::ErrorKind::NotConnected };
                let error = Error::Io { kind, message: format!("cannot reach {node} with ssh: {complaint}") };
                let next_attempt =
                    Instant::now() + began.elapsed().clamp(Duration::from_secs(1), LONGEST_PAUSE);
                state.outage = Some(Outage { began, next_attempt, error: error.clone() });
                Err(error)
            }
        }
    }

    fn attempt<T>(
        &self,
        state: &mut State,
        request: &mut impl FnMut(&mut Shell) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut shell = state.shell.take().map_or_else(|| Shell::open(&self.route), Ok)?;
        state.has_connected = true;
        let outcome = request(&mut shell);
        if matches!(outcome, Ok(_) | Err(Fault::Refused(_))) {
            state.shell = Some(shell);
        }
        outcome
    }
}
