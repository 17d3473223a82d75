//! The `sparkbridge` command.

mod arguments;
mod client;
mod destination;
mod doctor;
mod engine;
mod folders;
mod interrupt;
mod jobs;
mod plot;
mod render;
mod rust;
mod script;
mod sessions;
mod settings;
mod shell;
mod sql;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let Err(error) = run(arguments.command.unwrap_or(Command::Sql(arguments.sql))) else {
        return ExitCode::SUCCESS;
    };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report(&error);
    match error.downcast_ref() {
        Some(sparkbridge::Error::Application { code, .. }) => {
            ExitCode::from(u8::try_from(*code).unwrap_or(1))
        }
        Some(sparkbridge::Error::Cancelled) => ExitCode::from(130),
        _ => ExitCode::FAILURE,
    }
}

/// Messages quote data, so they get the same care.
fn report(error: &anyhow::Error) {
    let mut message = error.to_string();
    // Spark's messages already hold their causes'.
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    let _ = writeln!(io::stderr(), "error: {}", render::harmless_lines(&message));
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Sql(arguments) => sql::run(arguments),
        Command::Run(arguments) => rust::run_script(&arguments),
        Command::Session(command) => sessions::run(command),
        Command::Submit(arguments) => jobs::submit(arguments),
        Command::Job(command) => jobs::run(command),
        Command::Install(arguments) => doctor::install(&arguments),
        Command::Doctor(settings) => doctor::examine(&settings),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "sparkbridge", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
