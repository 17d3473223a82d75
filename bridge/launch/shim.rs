//! Compiles the shim with the Scala compiler that Spark ships, so that it matches any build of Spark.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::{cache, child, distribution::Distribution, java::Java, options};
use crate::error::{IoContext, Result};

include!(concat!(env!("OUT_DIR"), "/shim_sources.rs"));

pub(super) fn jar(spark: &Distribution, java: &Java) -> Result<PathBuf> {
    // Lets CI turn the compiler's lint into errors.
    let extra_flags = env::var("SPARKBRIDGE_SCALAC_FLAGS").unwrap_or_default();
    let distribution =
        spark.jars_named("spark-").chain(spark.jars_named("scala-")).map(|jar| cache::fingerprint(jar));
    let key = cache::key(distribution.chain([SOURCES_HASH.to_owned(), extra_flags.clone()]));
    cache::entry("shim", &format!("sparkbridge-{key}.jar"), |jar| {
        tracing::info!("compiling the shim for Spark {} (once)", spark.version);
        let sources =
            write_sources(&jar.with_file_name("sources"), &format!("spark-{}", &spark.version[..1]))?;
        let compiler: Vec<_> = spark.jars_named("scala-").cloned().collect();
        let mut scalac = java.command();
        scalac.env("LC_ALL", options::UTF8_LOCALE);
        scalac.args(["-Xmx1g", "-Xss8m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp"]);
        scalac.arg(options::join_paths(&compiler)).arg("scala.tools.nsc.Main");
        scalac.args(["-encoding", "UTF-8", "-classpath"]).arg(options::join_paths(&spark.jars));
        scalac.args(extra_flags.split_whitespace()).arg("-d").arg(jar).args(sources);
        child::run(&mut scalac, &format!("compile the shim for Spark {}", spark.version)).map(drop)
    })
}

/// Writes the common sources and those of one Spark line.
fn write_sources(folder: &Path, line: &str) -> Result<Vec<PathBuf>> {
    let wanted = SOURCES.iter().filter(|(name, _)| !name.starts_with("spark-") || name.starts_with(line));
    let write = |(name, text): &(&str, &str)| {
        let path = folder.join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.doing(|| format!("write {}", path.display())).map(|()| path)
    };
    wanted.map(write).collect()
}
