//! The shell's commands, which start with a dot.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::Shell;
use crate::{
    client::ask,
    destination::Destination,
    engine::{Request, View},
    plot::Plot,
    render::{Style, terminal_width},
    script::{self, Kind},
};

/// Listings and summaries are worth seeing whole.
const LISTED_ROWS: u32 = 2000;
const MAX_NESTED_SCRIPTS: usize = 16;
/// Other shells' names for commands.
const ALIASES: [(&str, &str); 7] = [
    ("summarize", "summary"),
    ("summarise", "summary"),
    ("schema", "describe"),
    ("mode", "format"),
    ("maxrows", "rows"),
    ("exit", "quit"),
    ("q", "quit"),
];

pub const COMMANDS: [(&str, &str, &str); 16] = [
    (".tables", "[DATABASE]", "lists tables and views"),
    (".databases", "", "lists databases"),
    (".functions", "[PATTERN]", "lists functions, such as array*"),
    (".describe", "SOURCE", "lists columns and their types"),
    (".summary", "SOURCE", "nulls, distinct values, range, mean, deviation, quartiles"),
    (".plot", "hist|bar|line|scatter [FILE.svg] SOURCE", "draws one or two columns"),
    (".table", "NAME PATH", "names a file or directory as a view"),
    (".export", "FILE SOURCE", "writes one .csv, .jsonl, .parquet or .arrow file"),
    (".read", "FILE.sql", "runs a script"),
    (".load", "FILE.rs", "builds and registers Rust functions, replacing old ones"),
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
    let code: Vec<_> = script::code(source).collect();
    let is_name = code.iter().enumerate().all(|(index, token)| match index % 2 {
        0 => matches!(token.kind, Kind::Word | Kind::Name | Kind::Text),
        _ => token.text == ".",
    });
    if is_name { format!("select * from {source}") } else { source.to_owned() }
}

impl Shell {
    pub(super) fn command(&mut self, line: &str, out: &mut Destination) -> Result<()> {
        let (name, rest) =
            first_word(if line.ends_with("=;") { line } else { line.trim_end_matches([';', ' ']) });
        let (first, after_first) = first_word(rest);
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
        let listing = || self.style(self.rows.map(|_| LISTED_ROWS));
        let mut list = |statement: &str| self.show(statement, View::Rows(listing()?), out);
        match (name, rest) {
            // Not the views that `FROM 'file'` makes, which are named by their paths.
            ("tables", "") => list("show tables like '[^/]+'"),
            ("tables", database) => list(&format!("show tables in {database}")),
            ("databases", "") => list("show databases"),
            ("functions", "") => list("show functions"),
            ("functions", _) => list(&format!("show functions like '{}'", first.replace(['\'', '\\'], ""))),
            ("describe", source) if !source.is_empty() => list(&format!("describe query {}", query(source))),
            ("summary", source) if !source.is_empty() => {
                self.show(&query(source), View::Summary(listing()?), out)
            }
            ("plot", _) if !after_first.is_empty() => self.plot(first, after_first, out),
            ("table", _) if !after_first.is_empty() => {
                self.client.name_file(first, after_first.trim_matches(['\'', '"']))
            }
            ("export", _) if !after_first.is_empty() => {
                let view = View::Rows(Style::for_file(Path::new(first), None)?);
                self.save(&query(after_first), view, first)
            }
            ("read", file) if !file.is_empty() => {
                let text = fs::read_to_string(first).with_context(|| format!("cannot read {first}"))?;
                ensure!(
                    self.depth < MAX_NESTED_SCRIPTS,
                    "scripts may read each other {MAX_NESTED_SCRIPTS} deep"
                );
                self.depth += 1;
                let outcome = self.script(first, &text, out);
                self.depth -= 1;
                outcome
            }
            ("load", file) if !file.is_empty() => {
                self.client.load(Path::new(first)).map(|registered| eprint!("{registered}"))
            }
            ("ui", "") => self.open_ui(),
            ("format", "table" | "csv" | "jsonl") => ValueEnum::from_str(rest, true)
                .map(|format| self.format = format)
                .map_err(|problem| anyhow!(problem)),
            ("rows", count) if !count.is_empty() => {
                count.parse().map(|rows| self.rows = Some(rows)).context("the count is no number")
            }
            ("timer", "on" | "off") => {
                self.timer = rest == "on";
                Ok(())
            }
            ("quit", _) => {
                self.done = true;
                Ok(())
            }
            ("help", _) => {
                for (name, arguments, help) in COMMANDS {
                    writeln!(out, "{:<20} {help}", format!("{name} {arguments}"))?;
                }
                Ok(writeln!(
                    out,
                    "A SOURCE is a table, a 'file' or a query.\nTab completes, Ctrl-R searches, Ctrl-C cancels."
                )?)
            }
            _ => match COMMANDS.iter().find(|(known, ..)| known[1..] == *name) {
                Some((name, arguments, _)) => bail!("usage: {name} {arguments}"),
                None => bail!("there is no command .{name}; .help lists them"),
            },
        }
    }

    fn save(&self, statement: &str, view: View, file: &str) -> Result<()> {
        let mut destination = Destination::file(Path::new(file))?;
        self.show(statement, view, &mut destination)?;
        destination.finish()
    }

    fn plot(&self, kind: &str, rest: &str, out: &mut Destination) -> Result<()> {
        let kind =
            ValueEnum::from_str(kind, true).map_err(|_| anyhow!("a plot is hist, bar, line or scatter"))?;
        match first_word(rest) {
            (file, source) if file.to_lowercase().ends_with(".svg") => {
                self.save(&query(source), View::Plot(Plot { kind, width: None }), file)
            }
            _ => self.show(&query(rest), View::Plot(Plot { kind, width: Some(terminal_width()) }), out),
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
