//! Starts an application under `supervise.sh`.

mod cluster;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod entry;

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
};

use super::{
    handle::Submitted,
    record::Record,
    results::RESULTS_VARIABLE,
    settings::{effective, properties, take_option, take_properties_file},
};
use crate::{
    error::{Error, IoContext, Result},
    launch::{self, Request, SUBMITTED_VARIABLE},
    sql::{Application, SparkBuilder, interop::application::Kind},
};

impl SparkBuilder {
    /// Starts an application of its own with these settings, and returns at once. It outlives this process.
    ///
    /// A jar or script goes through spark-submit. With `spark.submit.deployMode` set to `cluster`, the driver
    /// runs inside a YARN or standalone cluster. Settings that the application makes itself take precedence.
    pub fn submit(&self, application: Application) -> Result<Submitted> {
        let request = self.request.with_spyt()?;
        let record = new_record(&request, &application)?;
        start(&request, &application, &record).inspect_err(|_| drop(record.delete()))?;
        Ok(Submitted::new(record))
    }
}

/// What an application finds on the machine where it is to run.
pub(super) struct Site {
    pub home: PathBuf,
    /// After `spark-env.sh`.
    pub environment: BTreeMap<String, String>,
    /// The text of the properties file that spark-submit would read.
    pub defaults: String,
    /// The record's directory.
    pub directory: PathBuf,
    /// The application's file on this machine, if the site has a copy of it.
    pub original: Option<PathBuf>,
}

impl Site {
    pub fn is_in_cluster_mode(&self, request: &Request) -> Result<bool> {
        let mode = effective(request, &self.defaults, "--deploy-mode", "spark.submit.deployMode");
        match mode.as_ref().or(self.environment.get("DEPLOY_MODE")).map(|mode| mode.trim()) {
            None | Some("client") => Ok(false),
            Some("cluster") => Ok(true),
            Some(other) => {
                Err(Error::InvalidArgument(format!("the deploy mode must be client or cluster, not {other}")))
            }
        }
    }
}

pub(super) fn new_record(request: &Request, application: &Application) -> Result<Record> {
    application.check_files()?;
    Submitted::delete_expired();
    let name = request.config.get("spark.app.name").cloned();
    let name = name
        .unwrap_or_else(|| application.file.file_name().unwrap_or_default().to_string_lossy().into_owned());
    Record::create(name, application.keep)
}

fn start(request: &Request, application: &Application, record: &Record) -> Result<()> {
    let (home, environment) = launch::locate(request)?;
    let defaults = take_properties_file(&mut request.submit_args.clone())?.unwrap_or_else(|| {
        let folder = environment.get("SPARK_CONF_DIR").map_or("", String::as_str);
        fs::read_to_string(Path::new(folder).join("spark-defaults.conf")).unwrap_or_default()
    });
    let mut application = application.clone();
    // A name that starts with a dash or has no slash would be taken for an option, or be looked for on PATH.
    if application.file.exists() {
        application.file = absolute(&application.file)?.into();
    }
    let site = Site { home, environment, defaults, directory: record.directory.clone(), original: None };
    let (mut command, settings) = supervised(request, &application, &site)?;

    let mut detach = || {
        fs::write(record.path("settings"), &settings)?;
        ["stdout", "stderr"].into_iter().try_for_each(|output| fs::write(record.path(output), ""))?;
        let lock = File::create(record.path("lock"))?;
        lock.lock()?;
        command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).status()
    };
    detach().doing(|| format!("start {}", application.file.display()))?;
    record.save()
}

/// The supervisor's command, and the text of the file `settings`. In client mode it touches no file,
/// so the site may be remote.
pub(super) fn supervised(
    request: &Request,
    application: &Application,
    site: &Site,
) -> Result<(Command, String)> {
    let Site { home, environment, defaults, directory, original } = site;
    let mut options = request.submit_args.clone();
    take_option(&mut options, "--properties-file");
    let master = effective(request, defaults, "--master", "spark.master")
        .or_else(|| environment.get("MASTER").cloned());
    let in_cluster = site.is_in_cluster_mode(request)?;
    if in_cluster {
        let file = original.as_ref().unwrap_or(&application.file).clone();
        cluster::check(request, &Application { file, ..application.clone() }, master.as_deref())?;
    }
    let mut command = Command::new("sh");
    command.args(["-c", include_str!("supervise.sh"), "sparkbridge-job"]).arg(directory);
    command.envs(environment).env(RESULTS_VARIABLE, directory.join("results")).env_remove(SUBMITTED_VARIABLE);

    let mut base = BTreeMap::new();
    if application.kind != Kind::Program {
        base = stock_settings(request)?;
        if master.is_none_or(|master| master.starts_with("local")) {
            base.insert("spark.ui.enabled".to_owned(), "false".to_owned());
            command
                .env("SPARK_LOCAL_IP", environment.get("SPARK_LOCAL_IP").map_or("127.0.0.1", String::as_str));
        }
    }
    if in_cluster && application.kind == Kind::Program {
        command.env(cluster::DEPLOY_VARIABLE, directory);
        let name = application.file.file_name().unwrap_or_default().to_string_lossy();
        base.insert("spark.app.name".to_owned(), name.into_owned());
    }
    // In a private file, since some are secrets and any user can read a command line. Later lines win.
    let settings = directory.join("settings");
    let text = format!("{}{defaults}\n\n{}", properties(&base), properties(&request.config));
    options.splice(0..0, ["--properties-file".to_owned(), settings.to_string_lossy().into_owned()]);

    if application.kind == Kind::Program {
        let options = shlex::try_join(options.iter().map(String::as_str));
        command.env(SUBMITTED_VARIABLE, options.map_err(|error| Error::InvalidArgument(error.to_string()))?);
    } else {
        if in_cluster {
            let monitor = cluster::monitor(request, directory)?;
            command.arg(monitor.get_program()).args(monitor.get_args());
        } else {
            command.arg(home.join("bin/spark-submit"));
        }
        command.args(options);
        command.args(application.main_class.iter().flat_map(|class| ["--class", class]));
        if !application.py_files.is_empty() {
            let files: Vec<_> = application.py_files.iter().map(|file| file.as_os_str()).collect();
            command.arg("--py-files").arg(files.join(",".as_ref()));
        }
        command.envs(
            application
                .python
                .iter()
                .flat_map(|python| [("PYSPARK_PYTHON", python), ("PYSPARK_DRIVER_PYTHON", python)]),
        );
    }
    command.arg(&application.file).args(&application.arguments);
    Ok((command, text))
}

fn absolute(file: &Path) -> Result<OsString> {
    path::absolute(file).map(Into::into).doing(|| format!("find {}", file.display()))
}

/// What stock Spark needs in order to find the tables that a sparkbridge session with these settings would.
fn stock_settings(request: &Request) -> Result<BTreeMap<String, String>> {
    if request.config.contains_key("spark.sparkbridge.warehouse") {
        return Err(Error::InvalidArgument(
            "a submitted jar or script cannot open an embedded warehouse; run it in a session, or use a metastore service".to_owned(),
        ));
    }
    let service = request.config.get("spark.sparkbridge.metastore");
    let settings = service.into_iter().flat_map(|uris| {
        [("spark.sql.catalogImplementation", "hive"), ("spark.hadoop.hive.metastore.uris", uris)]
    });
    Ok(settings.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}
