//! Writes a job as a jar, through which Spark applications with no Rust driver call its functions.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use arrow::datatypes::Schema;
use serde::Serialize;
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::library::{Exported, Library};
use crate::{
    apply::{self, Code, Context},
    error::{Error, IoContext, Result},
    sql::{Job, native::signature, shipping::IN_SHARED_LIBRARY},
};

/// Where the shim's `Jars` looks.
const FOLDER: &str = "META-INF/sparkbridge";

/// Read by the shim's `Extensions`. Files are named as they will be on executors.
#[derive(Default, Serialize)]
struct Index {
    spark: String,
    bundle: String,
    executables: Vec<String>,
    built_separately: bool,
    libraries: BTreeMap<String, String>,
    functions: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    label: String,
    code: Vec<u8>,
    /// Absent for a map.
    arguments: Option<String>,
    output: String,
    deterministic: bool,
}

impl Job {
    /// Writes a jar that gives any Scala, Java or PySpark application this job's exported functions, in SQL.
    ///
    /// It holds the job's packages and a copy of this program as their worker, and suits this line of Spark.
    /// Submit it with `--jars` and `--conf spark.sql.extensions=org.apache.spark.sql.sparkbridge.Extensions`.
    pub fn write_jar(&self, path: impl AsRef<Path>) -> Result<()> {
        let (spark, path) = (&self.spark, path.as_ref());
        let separate = spark.separate_workers()?;
        let mut index =
            Index { spark: spark.version()?, built_separately: !separate.is_empty(), ..Index::default() };
        for library in self.libraries.iter() {
            index.functions.extend(entries(&self.library(library)?)?);
        }
        let mut names = HashSet::new();
        if let Some(twice) = index.functions.iter().find(|entry| !names.insert(entry.name.to_lowercase())) {
            return Err(Error::Package(format!("two of the job's packages export `{}`", twice.name)));
        }
        if names.is_empty() {
            return Err(Error::Package("the job has no package that exports a function".to_owned()));
        }

        let mut files = Vec::new();
        let mut add = |source: PathBuf| -> Result<String> {
            let name = spark.staging_path()?.rsplit('/').next().unwrap_or_default().to_owned();
            files.push((name.clone(), source));
            Ok(name)
        };
        index.bundle = add(String::try_from(self.bundle.call("stagedPath", [])?)?.into())?;
        index.executables = separate.into_iter().map(&mut add).collect::<Result<_>>()?;
        if !index.built_separately {
            index.executables.push(add(apply::executable()?)?);
            for (name, source) in apply::shared_libraries()? {
                index.libraries.insert(name, add(source)?);
            }
        }
        let shim = String::try_from(spark.call_in("Functions", "shimJar", [])?)?;
        write(path, Path::new(&shim), &index, &files).doing(|| format!("write {}", path.display()))
    }
}

impl Library {
    /// Writes [its job's jar](Job::write_jar).
    pub fn write_jar(&self, path: impl AsRef<Path>) -> Result<()> {
        self.job.write_jar(path)
    }
}

fn entries(library: &Library) -> Result<Vec<Entry>> {
    let json = |schema: &Schema| library.job.spark.schema_json(schema);
    let entry = |name: &String| {
        let (exported, function) = library.function(name, &())?;
        if !function.is_in_executable() {
            return Err(Error::InvalidArgument(IN_SHARED_LIBRARY.to_owned()));
        }
        let (arguments, output, deterministic) = match exported {
            Exported::Map { schema } => (None, json(schema)?, true),
            Exported::Udf { arguments, result, deterministic } => {
                let (arguments, result) = signature(arguments, result);
                (Some(json(&arguments)?), json(&result)?, *deterministic)
            }
        };
        let (label, code) = (format!("{}::{name}", library.name()), Context::new(&Code::Inline(function))?);
        Ok(Entry { name: name.clone(), label, code: code.bytes().to_vec(), arguments, output, deterministic })
    };
    library.functions().keys().map(entry).collect()
}

/// The jar appears whole or not at all.
fn write(path: &Path, shim: &Path, index: &Index, files: &[(String, PathBuf)]) -> io::Result<()> {
    let directory = std::path::absolute(path)?.with_file_name("");
    let partial =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(directory)?;
    let mut jar = ZipWriter::new(BufWriter::new(partial.as_file()));
    jar.merge_archive(ZipArchive::new(File::open(shim)?)?)?;
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    jar.start_file(format!("{FOLDER}/index.json"), stored)?;
    serde_json::to_writer(&mut jar, index)?;
    for (name, source) in files {
        let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", source.display()));
        let mut file = File::open(source).map_err(named)?;
        jar.start_file(
            format!("{FOLDER}/{name}"),
            stored.large_file(file.metadata()?.len() >= u32::MAX.into()),
        )?;
        io::copy(&mut file, &mut jar)?;
    }
    jar.finish()?.flush()?;
    partial.persist(path).map(drop).map_err(|error| error.error)
}
