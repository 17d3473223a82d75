//! Opens a file or directory by its extension.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use sparkbridge::prelude::*;

const COMPRESSIONS: [&str; 6] = ["gz", "bz2", "deflate", "snappy", "lz4", "zst"];
const SEARCHED_DEPTH: usize = 8;

/// A directory's format is that of the first data file in it.
fn file_format(path: &Path) -> Option<&'static str> {
    format_within(path, SEARCHED_DEPTH)
}

fn format_within(path: &Path, depth: usize) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    match name.rsplit('.').take(name.matches('.').count()).find(|extension| !COMPRESSIONS.contains(extension))
    {
        Some("csv" | "tsv" | "psv" | "tab" | "txt") => Some("csv"),
        Some("json" | "jsonl" | "ndjson") => Some("json"),
        Some("parquet" | "parq" | "pq") => Some("parquet"),
        Some("orc") => Some("orc"),
        _ => {
            let entries = fs::read_dir(path).ok().filter(|_| depth > 0)?.flatten();
            let mut visible =
                entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_']));
            visible.find_map(|entry| format_within(&entry.path(), depth - 1))
        }
    }
}

/// `location` may end in `?OPTION=VALUE&...`, where `format` and `schema` are options too.
pub fn read(spark: &Spark, location: &str) -> Result<DataFrame> {
    let with_options = location
        .rsplit_once('?')
        .filter(|(_, options)| options.contains('=') && !Path::new(location).exists());
    let (path, options) = with_options.unwrap_or((location, ""));
    let (mut reader, mut format) = (spark.read(), file_format(Path::new(path)));
    for option in options.split_terminator('&') {
        match option.split_once('=').with_context(|| format!("the option {option} has no value"))? {
            ("format", name) => format = Some(name),
            ("schema", columns) => reader = reader.schema(columns),
            (name, value) => reader = reader.option(name, value),
        }
    }
    let unknown = || match path.contains(":/") || Path::new(path).exists() {
        true => format!("the name of {path} does not tell its format; add ?format=csv, json, parquet or orc"),
        false => format!("there is no file {path}"),
    };
    let frame = match format.with_context(unknown)? {
        "csv" => reader.csv(path),
        "json" => reader.json(path),
        other => reader.format(other).load(path),
    }?;
    ensure!(!frame.dtypes()?.is_empty(), "{path} is empty");
    Ok(frame)
}
