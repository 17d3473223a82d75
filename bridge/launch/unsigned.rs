//! Copies of Janino's jars without their signatures. The JVM archives no signed class, so it would check and
//! parse all of Spark's code generator at every start.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use zip::{ZipArchive, ZipWriter};

use super::{cache, distribution::Distribution};
use crate::error::{IoContext, Result};

pub(super) fn substitute(spark: &Distribution, class_path: &mut [PathBuf]) -> Result<()> {
    let signed: Vec<_> = spark.jars_named("janino-").chain(spark.jars_named("commons-compiler-")).collect();
    for jar in class_path.iter_mut().filter(|jar| signed.contains(&&**jar)) {
        let name = format!("{}.jar", cache::key([cache::fingerprint(jar)]));
        let write = |copy: &Path| copy_unsigned(jar, copy).doing(|| format!("copy {}", jar.display()));
        *jar = cache::entry("unsigned", &name, write)?;
    }
    Ok(())
}

fn copy_unsigned(jar: &Path, copy: &Path) -> io::Result<()> {
    let (mut source, mut target) = (ZipArchive::new(File::open(jar)?)?, ZipWriter::new(File::create(copy)?));
    for index in 0..source.len() {
        let entry = source.by_index_raw(index)?;
        if ![b".SF".as_slice(), b".DSA", b".RSA", b".EC"].iter().any(|end| entry.name_raw().ends_with(end)) {
            target.raw_copy_file(entry)?;
        }
    }
    Ok(target.finish().map(drop)?)
}
