//! `sparkbridge install` and `sparkbridge doctor`.

use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::{Result, bail, ensure};
use sparkbridge::{FunctionMode, args, prelude::*};

use crate::{arguments::Install, render::harmless_lines, rust, settings::Settings};

const PATIENCE: Duration = Duration::from_secs(120);

pub fn install(arguments: &Install) -> Result<()> {
    eprintln!("Installing Spark if it is missing, compiling the shim and writing the class-data archive.");
    arguments.settings.builder().prepare()?;
    if !arguments.no_rust {
        eprintln!("Building the library for scripts. This takes minutes; --no-rust leaves it out.");
        rust::prebuild()?;
    }
    Ok(())
}

/// Prints one line of the report, or the failure and its fix.
fn check<T>(name: &str, fix: &str, outcome: Result<(T, String)>) -> Result<Option<T>> {
    match &outcome {
        Ok((_, finding)) => writeln!(io::stdout(), "ok    {name}: {finding}"),
        Err(error) => {
            writeln!(io::stdout(), "FAIL  {name}: {}\n      Fix: {fix}", harmless_lines(&error.to_string()))
        }
    }?;
    Ok(outcome.ok().map(|(value, _)| value))
}

pub fn examine(settings: &Settings) -> Result<()> {
    let builder = settings.plain_builder().function_mode(FunctionMode::Worker);
    let fix = "install Java 25 (17 for Spark 3.5, 21 for 4.0 and 4.1) or point JAVA_HOME at it; run `sparkbridge install`, or point SPARK_HOME at a Spark 3.5 or 4";
    let prepared = builder.prepare().map(|()| ((), "found, and the cache is filled".to_owned()));
    if check("Java and Spark", fix, prepared.map_err(Into::into))?.is_none() {
        bail!("Spark cannot start");
    }
    let fix = "check --master, --conf and spark-defaults.conf; -vv shows Spark's log";
    let Some(spark) = check("session", fix, builder.connect().map_err(Into::into).and_then(describe))? else {
        bail!("Spark cannot start");
    };
    let fix = "check --metastore or hive-site.xml and that the service runs, or close the other user of --warehouse";
    let catalog = check("metastore", fix, metastore(&spark))?;
    let fix = "see that the cluster has a free executor that can reach this machine, with this platform and a glibc as new";
    let executors = check("executors", fix, round_trip(&spark))?;
    ensure!(catalog.and(executors).is_some(), "a check failed");
    Ok(())
}

fn describe(spark: Spark) -> Result<(Spark, String)> {
    let system = spark.jvm().class("java.lang.System")?;
    let read = |method, name| system.call(method, args![name])?.get::<String>();
    let finding = format!(
        "Spark {} in {}, on Java {} in {}, with the master {}",
        spark.version()?,
        read("getenv", "SPARK_HOME")?,
        read("getProperty", "java.version")?,
        read("getProperty", "java.home")?,
        spark.conf("spark.master")?.unwrap_or_default()
    );
    Ok((spark, finding))
}

fn metastore(spark: &Spark) -> Result<((), String)> {
    if spark.conf("spark.sql.catalogImplementation")?.as_deref() != Some("hive") {
        return Ok(((), "none is set, so tables cannot be saved; --warehouse DIR gives one".to_owned()));
    }
    let databases = spark.action(|spark| spark.sql("show databases")?.count()).timeout(PATIENCE).wait()?;
    Ok(((), format!("it answers, and has {databases} database(s)")))
}

fn round_trip(spark: &Spark) -> Result<((), String)> {
    let there_and_back = spark.action(|spark| {
        spark
            .create_dataframe(vec![1_i64, 2, 3])?
            .to_df(["n"])?
            .map_batches("n long", Ok)?
            .collect_as::<i64>()
    });
    ensure!(there_and_back.timeout(PATIENCE).wait()? == [1, 2, 3], "the rows came back changed");
    Ok(((), "a Rust function ran in a worker, and its rows came back".to_owned()))
}
