//! Cluster deploy mode, in the program itself and before its `main`.
//!
//! Where it was submitted, the program packs itself and becomes its monitor, so the shim that travels is its own.
//! In the cluster, it takes over the driver's process and starts the cluster manager's JVM again inside itself.

use std::{
    env,
    ffi::c_int,
    fs,
    io::{self, Write},
    os::unix::{ffi::OsStringExt, process::CommandExt},
    path::{Path, PathBuf},
    process,
    sync::Arc,
};

use super::cluster::{self, DEPLOY_VARIABLE, HOSTED_VARIABLE, PACKAGE};
use crate::{
    apply,
    error::{Error, IoContext, Result},
    jvm::{self, Arguments, Callback, Registration, Value, hosted},
    launch::{self, Request},
};

/// Empty if `build.rs` could not link it.
const REPLACE_PROCESS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/replace_process.so"));

#[used]
#[unsafe(link_section = ".init_array")]
static ENTRY: extern "C" fn() = enter;

extern "C" fn enter() {
    let take = |name: &str| {
        // Optimisation must not split the name, by which `cluster::check` knows a program with this function.
        let value = env::var_os(std::hint::black_box(name)).filter(|_| !apply::is_privileged())?;
        // SAFETY: `main` has not started, so no thread of the program's is reading the environment.
        unsafe { env::remove_var(name) };
        Some(PathBuf::from(value))
    };
    let outcome = match (take(DEPLOY_VARIABLE), take(HOSTED_VARIABLE)) {
        (Some(record), _) => deploy(&record),
        (None, Some(bundle)) => host(&bundle),
        (None, None) => Ok(()),
    };
    if let Err(error) = outcome {
        let _ = writeln!(io::stderr(), "Error: {error}");
        process::exit(1);
    }
}

/// Returns only an error.
fn deploy(record: &Path) -> Result<()> {
    if REPLACE_PROCESS.is_empty() {
        let reason = "this program lacks cluster mode, since the linker that built it made no shared library";
        return Err(Error::Launch(reason.to_owned()));
    }
    let (executable, libraries) = (apply::executable()?, apply::shared_libraries()?);
    let pack = |shipment: PathBuf| {
        let name = env::current_exe()?.file_name().unwrap_or_default().to_owned();
        ["program", "libraries"].iter().try_for_each(|folder| fs::create_dir_all(shipment.join(folder)))?;
        fs::copy(executable, shipment.join("program").join(name))?;
        for (name, path) in libraries {
            fs::copy(path, shipment.join("libraries").join(name))?;
        }
        // Not on a command line, where YARN's shell and the cluster's locale would change them.
        let arguments = env::args_os().skip(1).flat_map(|word| word.into_vec().into_iter().chain([0]));
        fs::write(shipment.join("arguments"), arguments.collect::<Vec<_>>())?;
        fs::write(shipment.join("replace_process.so"), REPLACE_PROCESS)
    };
    pack(record.join("shipment")).doing(|| "pack the program for the cluster".to_owned())?;
    let mut monitor = cluster::monitor(&Request::default(), record)?;
    monitor.args(launch::submitted_options());
    monitor.args(["--class", &format!("{PACKAGE}.ClusterDriver"), "spark-internal"]);
    Err(monitor.exec()).doing(|| "start the application's monitor".to_owned())
}

/// Returns once the manager has called for the application's `main`.
fn host(bundle: &Path) -> Result<()> {
    hosted::reset_signals();
    let words = |name: &str| -> Result<Vec<String>> {
        let content = fs::read(bundle.join(name)).doing(|| format!("read the driver's {name}"))?;
        Ok(String::from_utf8_lossy(&content).split_terminator('\0').map(str::to_owned).collect())
    };
    let command = words("command")?;
    let [java_home, class_path, options @ ..] = &command[..] else {
        return Err(Error::internal("the driver's command is incomplete"));
    };
    jvm::start(launch::hosted(java_home.into(), class_path, options, bundle.join("sparkbridge-shim.jar"))?)?;
    let process = Registration::new(Arc::new(Process));
    let arguments = [process.id(), words("manager")?.into_iter().collect()];
    process.hand_over();
    jvm::shim("HostedDriver", "start", arguments)?;
    hosted::report_status_at_exit();
    Ok(())
}

/// Ends the process for the cluster manager.
struct Process;

impl Callback for Process {
    fn call(&self, _: &str, mut arguments: Arguments) -> Result<Value> {
        let status: i64 = arguments.take()?;
        // SAFETY: `_exit` has no preconditions. `exit` could be under way on the program's own thread.
        unsafe { libc::_exit(status as c_int) }
    }
}
