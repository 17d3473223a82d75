//! Compiles the Scala fixture with the compiler that Spark ships.

use std::{
    fs::{self, File},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
};

use sparkbridge::{Spark, args};

/// Shared between test processes.
pub fn legacy_jar(spark: &Spark) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/Legacy.scala");
    let key = BuildHasherDefault::<DefaultHasher>::default()
        .hash_one((fs::read(&source).unwrap(), spark.version().unwrap()));
    let jar = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("legacy {key:x}.jar"));
    let lock = File::create(jar.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !jar.exists() {
        let draft = jar.with_extension("draft.jar");
        let command = [
            "-usejavacp",
            "-nowarn",
            "-Xmain-class",
            "legacy.Job",
            "-d",
            draft.to_str().unwrap(),
            source.to_str().unwrap(),
        ];
        let compiler = spark.jvm().class("scala.tools.nsc.MainClass").unwrap().construct([]).unwrap();
        assert!(compiler.call("process", args![command]).unwrap().get::<bool>().unwrap());
        fs::rename(draft, &jar).unwrap();
    }
    jar
}
