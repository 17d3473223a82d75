//! `sparkbridge submit` and `sparkbridge job`.

use std::{
    io::{self, IsTerminal, Write},
    panic,
    path::Path,
    process, thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use sparkbridge::{Application, ApplicationStatus, Edge, Error, LiveOutput, Submitted};

use crate::{
    arguments::{Job, Ssh, Submit},
    interrupt,
    render::harmless,
};

const POLL_PERIOD: Duration = Duration::from_millis(50);

pub fn submit(arguments: Submit) -> Result<()> {
    let (file, rest) = arguments.command.split_first().context("no application")?;
    let application = match Path::new(file).extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "jar" => Application::jar(file),
        Some(extension) if extension == "py" => Application::python(file),
        _ => Application::program(file),
    };
    let application =
        arguments.class.iter().fold(application, |application, class| application.main_class(class));
    let application = application.args(rest).py_files(arguments.py_files);
    let application = if arguments.keep { application.keep_files() } else { application };
    let builder = arguments.settings.builder();
    let job = match edge(arguments.ssh) {
        Some(edge) => builder.submit_through(&edge, application)?,
        None => builder.submit(application)?,
    };
    if arguments.detach {
        return Ok(writeln!(io::stdout(), "{}", job.id())?);
    }
    eprintln!("Job {}", job.id());
    attend(&job, || {
        // Waiting reports whatever has gone wrong with the job, and goes on if no one reads its output.
        let _ = show(&job, |output| output);
        job.wait_for(Duration::MAX)
    })?;
    finish(job, Duration::ZERO)
}

fn edge(ssh: Ssh) -> Option<Edge> {
    let edge = Edge::new(ssh.destination?).ship(ssh.ship);
    let edge = edge.ssh_args(ssh.ssh_config.iter().flat_map(|file| ["-F", file]));
    let edge = edge.ssh_args(ssh.ssh_option.iter().flat_map(|option| ["-o", option]));
    let edge = ssh.remote_profile.into_iter().fold(edge, Edge::profile);
    Some(ssh.remote_dir.into_iter().fold(edge, Edge::directory))
}

/// Answers Ctrl-C for as long as `wait` takes.
fn attend(job: &Submitted, wait: impl FnOnce() -> sparkbridge::Result<bool> + Send) -> Result<()> {
    interrupt::catch()?;
    let waited = thread::scope(|scope| {
        let waiting = scope.spawn(wait);
        while !waiting.is_finished() {
            if interrupt::take() && wants_cancelling(job) {
                eprintln!("Cancelling. Press Ctrl-C twice more to leave it to end by itself.");
                job.cancel().unwrap_or_else(|error| crate::report(&error.into()));
            }
            thread::sleep(POLL_PERIOD);
        }
        waiting.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    });
    if job.edge().is_some() && matches!(waited, Err(Error::Io { .. })) {
        say_how_to_return(job);
    }
    Ok(waited.map(drop)?)
}

/// A job on an edge node is cancelled only if the user says so. Detaching ends this process.
fn wants_cancelling(job: &Submitted) -> bool {
    let Some(node) = job.edge() else { return true };
    if io::stdin().is_terminal() && !interrupt::was_terminated() {
        // Holds back the job's output, which would bury the question.
        let _streams = (io::stdout().lock(), io::stderr().lock());
        loop {
            eprint!("\nThe job is running on {node}. [d]etach, [c]ancel it, or [w]ait? ");
            match answer().as_deref() {
                Some("c" | "cancel") => return true,
                Some("w" | "wait") => return false,
                Some("d" | "detach") | None => break,
                Some(_) => {}
            }
        }
    }
    say_how_to_return(job);
    process::exit(130)
}

/// None at the end of input, or at another Ctrl-C.
fn answer() -> Option<String> {
    let reading = thread::spawn(|| io::stdin().lines().next()?.ok());
    while !reading.is_finished() {
        if interrupt::take() {
            return None;
        }
        thread::sleep(POLL_PERIOD);
    }
    Some(reading.join().ok()??.trim().to_lowercase())
}

fn say_how_to_return(job: &Submitted) {
    eprintln!("The job is left to go on. Pick it up with: sparkbridge job wait {}", job.id());
}

/// Results stay for whoever wants them, where waiting would otherwise delete them.
fn finish(job: Submitted, limit: Duration) -> Result<()> {
    ensure!(job.wait_for(limit)?, "the job {} is still running", job.id());
    if job.results_dir().read_dir()?.next().is_some() {
        eprintln!("Its results are in {}", job.results_dir().display());
        std::mem::forget(job);
    }
    Ok(())
}

fn show(job: &Submitted, extent: fn(LiveOutput) -> LiveOutput) -> Result<()> {
    let (mut output, mut errors) = (extent(job.stdout()?), extent(job.stderr()?));
    thread::scope(|scope| {
        scope.spawn(move || io::copy(&mut errors, &mut io::stderr()));
        Ok(io::copy(&mut output, &mut io::stdout()).map(drop)?)
    })
}

pub fn run(command: Job) -> Result<()> {
    match command {
        Job::List => Submitted::list()?.iter().try_for_each(|job| {
            let status = job.status().map_err(|error| crate::report(&error.into()));
            let status = status.map_or("unknown".to_owned(), |status| status.to_string());
            let node = job.edge().map(|node| format!("\t{}", harmless(node))).unwrap_or_default();
            Ok(writeln!(io::stdout(), "{}\t{status}\t{}{node}", job.id(), harmless(job.name()))?)
        }),
        Job::Status { id } => Ok(writeln!(io::stdout(), "{}", Submitted::open(&id)?.status()?)?),
        Job::Logs { id, follow } => {
            show(&Submitted::open(&id)?, if follow { |output| output } else { LiveOutput::so_far })
        }
        Job::Wait { id, timeout } => {
            let (job, limit) = (Submitted::open(&id)?, timeout.unwrap_or(Duration::MAX));
            if job.edge().is_none() {
                return finish(job, limit);
            }
            attend(&job, || job.wait_for(limit))?;
            finish(job, Duration::ZERO)
        }
        Job::Cancel { id } => Ok(Submitted::open(&id)?.cancel()?),
        Job::Clean { id: Some(id), .. } => Ok(Submitted::open(&id)?.clean()?),
        Job::Clean { .. } => {
            let mut ended = Submitted::list()?
                .into_iter()
                .filter(|job| job.status().is_ok_and(|it| it != ApplicationStatus::Running));
            Ok(ended.try_for_each(Submitted::clean)?)
        }
    }
}
