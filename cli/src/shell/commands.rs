//! The shell's commands, which start with a dot.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;

use super::{Shell, width};
use crate::{
    client::ask,
    destination::Destination,
    engine::{Request, View},
    plot::Plot,
    render::Style,
    script::{self, Kind},
};

/// Listings and summaries are worth seeing whole.
const LISTED_ROWS: u32 = 2000;

pub const COMMANDS: [(&str, &str, &str); 16] = [
    (".tables", "[DATABASE]", "lists tables and views"),
    (".databases", "", "lists databases"),
    (".functions", "[PATTERN]", "lists functions, such as array*"),
    (".describe", "SOURCE", "lists columns and their types"),
    (".summary", "SOURCE", "for each column: nulls, distinct values, range, mean, deviation, quartiles"),
    (".plot", "hist|bar|line|scatter [FILE.svg] SOURCE", "draws the first one or two columns"),
    (".table", "NAME PATH", "names a file or directory as a view"),
    (".export", "FILE SOURCE", "writes one .csv, .jsonl, .parquet or .arrow file"),
    (".read", "FILE.sql", "runs a script"),
    (".load", "FILE.rs", "builds Rust functions and registers them, replacing earlier ones"),
    (".ui", "", "opens Spark's web UI"),
    (".format", "table|csv|jsonl", "sets the form of results"),
    (".rows", "N", "sets how many rows a table shows"),
    (".timer", "on|off", "shows or hides each statement's time"),
    (".help", "", "shows this"),
    (".quit", "", "leaves, as Ctrl-D does"),
];

/// The first word, which may be in quotes, and the rest.
fn first_word(text: &str) -> (&str, &str) {
    let quoted = text
        .chars()
        .next()
        .filter(|first| ['\'', '"'].contains(first))
        .and_then(|quote| text[1..].split_once(quote));
    let (word, rest) = quoted.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    (word, rest.trim())
}

/// A query as it is, or one for a table's name or a quoted file.
fn query(source: &str) -> String {
    let code: Vec<_> = script::tokens(source).filter(|token| token.is_code()).collect();
    let is_name = code.iter().enumerate().all(|(index, token)| match index % 2 {
        0 => matches!(token.kind, Kind::Word | Kind::Name | Kind::Text),
        _ => token.text == ".",
    });
    if is_name { format!("select * from {source}") } else { source.to_owned() }
}

impl Shell {
    pub(super) fn command(&mut self, line: &str) -> Result<()> {
        let (name, rest) =
            first_word(if line.ends_with("=;") { line } else { line.trim_end_matches([';', ' ']) });
        let (first, after_first) = first_word(rest);
        let list = |statement: &str| self.show(statement, View::Rows(self.style(LISTED_ROWS)?));
        match (name, rest) {
            ("tables", "") => list("show tables"),
            ("tables", database) => list(&format!("show tables in {database}")),
            ("databases", "") => list("show databases"),
            ("functions", "") => list("show functions"),
            ("functions", _) => list(&format!("show functions like '{}'", first.replace(['\'', '\\'], ""))),
            ("describe", source) if !source.is_empty() => list(&format!("describe query {}", query(source))),
            ("summary", source) if !source.is_empty() => {
                self.show(&query(source), View::Summary(self.style(LISTED_ROWS)?))
            }
            ("plot", _) if !after_first.is_empty() => self.plot(first, after_first),
            ("table", _) if !after_first.is_empty() => {
                self.client.name_file(first, after_first.trim_matches(['\'', '"']))
            }
            ("export", _) if !after_first.is_empty() => {
                let view = View::Rows(Style::for_file(Path::new(first), None)?);
                self.deliver(&query(after_first), view, Destination::file(Path::new(first))?)
            }
            ("read", file) if !file.is_empty() => {
                let text = fs::read_to_string(first).with_context(|| format!("cannot read {first}"))?;
                self.client.script(first, &text, &self.style(self.rows)?, &mut Destination::stdout(false))
            }
            ("load", file) if !file.is_empty() => {
                self.client.load(Path::new(first)).map(|registered| eprint!("{registered}"))
            }
            ("ui", "") => self.open_ui(),
            ("format", "table" | "csv" | "jsonl") => ValueEnum::from_str(rest, true)
                .map(|format| self.format = format)
                .map_err(|problem| anyhow!(problem)),
            ("rows", count) if !count.is_empty() => {
                count.parse().map(|rows| self.rows = rows).context("the count is no number")
            }
            ("timer", "on" | "off") => {
                self.timer = rest == "on";
                Ok(())
            }
            ("quit" | "exit", _) => {
                self.done = true;
                Ok(())
            }
            ("help", _) => {
                COMMANDS.iter().for_each(|(name, arguments, help)| {
                    println!("{:<26} {help}", format!("{name} {arguments}"))
                });
                println!(
                    "A SOURCE is a table, a 'file' or a query. Tab completes, Ctrl-R searches, Ctrl-C cancels."
                );
                Ok(())
            }
            _ => match COMMANDS.iter().find(|(known, ..)| known[1..] == *name) {
                Some((name, arguments, _)) => bail!("usage: {name} {arguments}"),
                None => bail!("there is no command .{name}; .help lists them"),
            },
        }
    }

    fn plot(&self, kind: &str, rest: &str) -> Result<()> {
        let kind =
            ValueEnum::from_str(kind, true).map_err(|_| anyhow!("a plot is hist, bar, line or scatter"))?;
        match first_word(rest) {
            (file, source) if file.to_lowercase().ends_with(".svg") => self.deliver(
                &query(source),
                View::Plot(Plot { kind, width: None }),
                Destination::file(Path::new(file))?,
            ),
            _ => self.show(&query(rest), View::Plot(Plot { kind, width: Some(width()) })),
        }
    }

    fn open_ui(&self) -> Result<()> {
        let address = ask(&self.client.engine, Request::WebUi)?;
        print!("{address}");
        let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
        let mut opener = Command::new(opener);
        opener.arg(address.trim()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Without a desktop, the printed address is enough.
        std::thread::spawn(move || opener.status());
        Ok(())
    }
}
