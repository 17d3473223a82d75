//! `sparkbridge submit` and `sparkbridge job`.

use std::{
    io::{self, Write},
    path::Path,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use sparkbridge::{Application, ApplicationStatus, LiveOutput, Submitted};

use crate::{
    arguments::{Job, Submit},
    interrupt,
    render::harmless,
};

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
    let job = arguments.settings.builder().submit(if arguments.keep {
        application.keep_files()
    } else {
        application
    })?;
    if arguments.detach {
        return Ok(writeln!(io::stdout(), "{}", job.id())?);
    }
    eprintln!("Job {}", job.id());
    interrupt::catch()?;
    thread::scope(|scope| {
        scope.spawn(|| show(&job, |output| output));
        while job.status()? == ApplicationStatus::Running {
            if interrupt::take() {
                eprintln!("Cancelling. Press Ctrl-C twice more to leave it to end by itself.");
                job.cancel()?;
            }
            thread::sleep(Duration::from_millis(50));
        }
        anyhow::Ok(())
    })?;
    finish(job, Duration::MAX)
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
            Ok(writeln!(io::stdout(), "{}\t{}\t{}", job.id(), job.status()?, harmless(job.name()))?)
        }),
        Job::Status { id } => Ok(writeln!(io::stdout(), "{}", Submitted::open(&id)?.status()?)?),
        Job::Logs { id, follow } => {
            show(&Submitted::open(&id)?, if follow { |output| output } else { LiveOutput::so_far })
        }
        Job::Wait { id, timeout } => finish(Submitted::open(&id)?, timeout.unwrap_or(Duration::MAX)),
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
