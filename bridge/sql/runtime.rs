//! The process's one JVM and one running session.

use std::{
    collections::BTreeMap,
    env,
    sync::{Mutex, PoisonError},
};

use super::session::Spark;
use crate::{
    apply,
    error::{Error, Result},
    jvm::{self, Value},
    launch::{self, JvmCommand, Plan, Request},
};

struct Runtime {
    /// What the JVM was created from.
    jvm: Option<(Request, JvmCommand)>,
    session: Option<(Request, Spark)>,
}

static RUNTIME: Mutex<Runtime> = Mutex::new(Runtime { jvm: None, session: None });

pub(super) fn connect(mut request: Request) -> Result<Spark> {
    if apply::in_worker() || apply::Task::current().is_ok() {
        return Err(Error::InvalidArgument(
            "a function that runs on executors cannot use Spark itself".to_owned(),
        ));
    }
    let mut runtime = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((running, spark)) = &runtime.session {
        if spark.is_active() {
            return check_satisfies(running, &request).map(|()| spark.clone());
        }
        // Its context may have died by itself.
        spark.stop()?;
    }
    runtime.session = None;
    request = request.with_spyt()?;

    let environment = if launch::is_hosted() {
        hosted_environment(&request)
    } else {
        start_jvm(&mut runtime, &mut request)?
    };
    let spark = start_session(&request, &environment)?;
    runtime.session = Some((request, spark.clone()));
    Ok(spark)
}

/// Starts it unless it is running, and returns the session's environment.
fn start_jvm(runtime: &mut Runtime, request: &mut Request) -> Result<BTreeMap<String, String>> {
    if let Some((first, _)) = &runtime.jvm {
        for (key, value) in first.jvm_config() {
            request.config.entry(key.clone()).or_insert_with(|| value.clone());
        }
        request.spark_home = request.spark_home.take().or_else(|| first.spark_home.clone());
    }
    let plan = Plan::new(request)?;
    match &runtime.jvm {
        Some((_, running)) => check_same_jvm(running, &plan.submitted)?,
        None => {
            jvm::start(plan.prepare()?)?;
            let first = Request { spark_home: Some(plan.spark_home().to_owned()), ..request.clone() };
            runtime.jvm = Some((first, plan.submitted.clone()));
        }
    }
    Ok(plan.environment)
}

/// In cluster mode the JVM is running before `main`, as the cluster manager described it.
fn hosted_environment(request: &Request) -> BTreeMap<String, String> {
    for (key, _) in request.jvm_config() {
        tracing::warn!("in cluster mode, {key} takes effect only if it is set when the program is submitted");
    }
    env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect()
}

fn start_session(request: &Request, environment: &BTreeMap<String, String>) -> Result<Spark> {
    let program =
        env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let arguments = [
        request.submit_command().into_iter().collect(),
        pairs(environment),
        jvm::log_level().into(),
        program.unwrap_or_else(|| "sparkbridge".to_owned()).into(),
    ];
    Ok(Spark::new(jvm::shim("Submission", "start", arguments)?.try_into()?, request.clone()))
}

/// A map as the shim takes it: each key followed by its value.
pub(super) fn pairs(map: &BTreeMap<String, String>) -> Value {
    map.iter().flat_map(|(key, value)| [key.as_str(), value.as_str()]).collect()
}

fn check_satisfies(running: &Request, wanted: &Request) -> Result<()> {
    fn differs<T: PartialEq>(running: &Option<T>, wanted: &Option<T>) -> bool {
        wanted.is_some() && wanted != running
    }
    let settings =
        wanted.config.iter().map(|(key, value)| (key.as_str(), running.config.get(key) != Some(value)));
    let others = [
        ("spark_home", differs(&running.spark_home, &wanted.spark_home)),
        ("spark_version", differs(&running.spark_version, &wanted.spark_version)),
        ("conf_dir", differs(&running.conf_dir, &wanted.conf_dir)),
        ("submit_args", !wanted.submit_args.is_empty() && wanted.submit_args != running.submit_args),
    ];
    let different: Vec<_> =
        settings.chain(others).filter_map(|(name, differs)| differs.then_some(name)).collect();
    if different.is_empty() {
        return Ok(());
    }
    let different = different.join(", ");
    Err(Error::Launch(format!(
        "a session is already running with another {different}; stop it first, or use `set_conf`"
    )))
}

fn check_same_jvm(running: &JvmCommand, wanted: &JvmCommand) -> Result<()> {
    let [has, wants] = [running.absent_from(wanted), wanted.absent_from(running)];
    if has.is_empty() && wants.is_empty() {
        return Ok(());
    }
    let [has, wants] = [has, wants].map(|words| words.into_iter().take(5).collect::<Vec<_>>().join(" "));
    Err(Error::Launch(format!(
        "a process has one JVM, whose heap size, options and class path cannot change: it has [{has}], and \
         [{wants}] was asked for"
    )))
}
