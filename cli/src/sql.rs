//! `sparkbridge sql`.

use std::{
    fs,
    io::{self, IsTerminal},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;

use crate::{
    arguments::Sql,
    client::Client,
    destination::Destination,
    engine::Engine,
    interrupt,
    render::{Format, Style},
    sessions,
    settings::Settings,
    shell::{self, Shell},
};

pub fn run(arguments: Sql) -> Result<()> {
    let format = arguments.format.unwrap_or(Format::Table);
    let given = !arguments.execute.is_empty() || !arguments.scripts.is_empty();
    if !given && io::stdin().is_terminal() {
        if arguments.output.is_some() {
            bail!("--output needs statements from -e, -f or standard input; the shell has .export");
        }
        return shell::run(connect(&arguments)?, format);
    }
    let mut scripts = arguments.scripts.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?;
    scripts.extend(arguments.execute.iter().map(|text| ("-e".to_owned(), text.clone())));
    if !given {
        scripts.push(read(Path::new("-"))?);
    }
    let style = match &arguments.output {
        Some(path) => Style::for_file(path, arguments.format)?,
        None => Style::for_stdout(format)?,
    };
    let open = || {
        arguments
            .output
            .as_deref()
            .map_or_else(|| Ok(Destination::stdout(style.is_binary())), Destination::file)
    };
    // Tried first, so that a wrong path does not wait for Spark.
    if arguments.output.as_ref().is_some_and(|path| !path.exists()) {
        open()?;
    }

    let (client, mut destination) = (connect(&arguments)?, open()?);
    let file_style = arguments.output.is_some().then(|| style.clone());
    let mut shell = Shell::scripted(client, format, file_style);
    for (name, text) in &scripts {
        shell.script(name, text, &mut destination)?;
    }
    destination.finish()
}

/// The script's name and text.
fn read(file: &Path) -> Result<(String, String)> {
    if file == "-" {
        return Ok((
            "stdin".to_owned(),
            io::read_to_string(io::stdin()).context("cannot read standard input")?,
        ));
    }
    Ok((
        file.display().to_string(),
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?,
    ))
}

fn connect(arguments: &Sql) -> Result<Client> {
    let engine = match &arguments.session {
        Some(_) if arguments.settings != Settings::default() => {
            bail!("a warm session takes Spark's options at `session start`")
        }
        Some(name) => sessions::engine(name)?,
        None => {
            let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
            spinner.set_message("Starting Spark (the first time takes minutes)");
            spinner.enable_steady_tick(Duration::from_millis(100));
            Engine::Here(arguments.settings.builder().connect()?)
        }
    };
    interrupt::catch()?;
    let client = Client { engine, parameters: arguments.parameters.clone() };
    for (name, path) in &arguments.tables {
        client.name_file(name, path).with_context(|| format!("--table {name}"))?;
    }
    arguments.load.iter().try_for_each(|source| client.load(source).map(drop))?;
    Ok(client)
}
