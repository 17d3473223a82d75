//! Carries out one request on a session.

use std::io::Write;

use anyhow::Result;
use sparkbridge::{Package, prelude::*, quote};

use super::{Names, Request, View, views};
use crate::{plot, render, script};

/// Describing each one may ask the metastore.
const TABLES_TO_COMPLETE_FROM: usize = 20;

pub fn execute(
    spark: &Spark,
    request: Request,
    out: &mut (dyn Write + Send),
    has_result: &dyn Fn(),
) -> Result<()> {
    match request {
        Request::Query { sql, parameters, view } => {
            let used = parameters.iter().filter(|parameter| sql.contains(&format!(":{}", parameter.name)));
            let used = used
                .map(|parameter| Ok((&parameter.name, parameter.literal()?)))
                .collect::<Result<Vec<_>>>()?;
            let frame = if used.is_empty() { spark.sql(&sql) } else { spark.sql_named(&sql, used) }?;
            if is_assignment(&sql) || frame.dtypes()?.is_empty() {
                return Ok(());
            }
            has_result();
            match view {
                View::Rows(style) if gives_text(&sql) => render::write_text(&frame, &style, out),
                View::Rows(style) => render::write(&frame, &style, out),
                View::Summary(style) => render::write_summary(&frame, &style, out),
                View::Plot(plot) => plot::draw(&frame, &plot, out),
            }
        }
        Request::Table { name, path } => {
            Ok(views::read(spark, &path)?.create_or_replace_temp_view(&quote(&name))?)
        }
        Request::Load { package, profile, cache } => {
            let library = spark.load(Package::source(package).profile(&profile).build_cache(cache))?;
            library.register_udfs()?;
            Ok(writeln!(
                out,
                "Loaded {}.",
                library.functions().keys().cloned().collect::<Vec<_>>().join(", ")
            )?)
        }
        Request::Names { words } => Ok(serde_json::to_writer(out, &names(spark, &words)?)?),
        Request::WebUi => Ok(writeln!(out, "{}", spark.web_ui()?)?),
        Request::Describe | Request::Stop => Ok(writeln!(
            out,
            "Spark {} on {}",
            spark.version()?,
            spark.conf("spark.master")?.unwrap_or_default()
        )?),
    }
}

/// Spark echoes `SET key = value`, which is no data.
fn is_assignment(sql: &str) -> bool {
    let mut code = script::code(sql);
    code.next().is_some_and(|first| first.is("set"))
        && code.any(|token| token.text == "=" || token.is("zone"))
}

fn gives_text(sql: &str) -> bool {
    let words: Vec<_> = script::code(sql).take(2).collect();
    matches!(&words[..], [first, second] if first.is("explain") || (first.is("show") && second.is("create")))
}

/// The columns are those of the tables among `words`, or else of the first few.
fn names(spark: &Spark, words: &[String]) -> Result<Names> {
    let listed = |query, column| spark.sql(query)?.select([column])?.collect_as::<String>();
    let tables = listed("show tables", "tableName")?;
    let mentioned: Vec<_> =
        tables.iter().filter(|table| words.iter().any(|word| word.eq_ignore_ascii_case(table))).collect();
    let described =
        if mentioned.is_empty() { tables.iter().take(TABLES_TO_COMPLETE_FROM).collect() } else { mentioned };
    let columns = described
        .into_iter()
        .flat_map(|table| spark.table(&quote(table)).and_then(|table| table.columns()))
        .flatten();
    let columns = columns.collect();
    let functions = listed("show functions", "function")?
        .into_iter()
        .filter(|name| name.starts_with(char::is_alphabetic));
    let tables = tables.into_iter().filter(|table| !table.contains('/'));
    Ok(Names { tables: tables.collect(), columns, functions: functions.collect() })
}
