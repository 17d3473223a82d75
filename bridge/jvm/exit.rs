//! Keeps the end of the process in the Rust program's hands.

use std::{
    ffi::c_void,
    process,
    sync::{OnceLock, mpsc},
    time::Duration,
};

use jni::{Env, EnvUnowned, NativeMethod, jni_sig, jni_str, objects::JClass};

use super::{bridge, logs, threads};
use crate::error::Result;

const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(45);

static HOST_PROCESS: OnceLock<u32> = OnceLock::new();

pub(super) fn bind(env: &mut Env) -> Result<()> {
    HOST_PROCESS.get_or_init(process::id);
    // `Runtime.exit` and `Runtime.halt` both call this native method before they do anything.
    // SAFETY: `refuse_exit` has the C signature of this static method, and `run_shutdown_hooks` cannot unwind.
    unsafe {
        let method =
            NativeMethod::from_raw_parts(jni_str!("beforeHalt"), jni_str!("()V"), refuse_exit as *mut c_void);
        env.register_native_methods(jni_str!("java/lang/Shutdown"), &[method])?;
        libc::atexit(run_shutdown_hooks);
    }
    Ok(())
}

/// Returns with the exception that `ProcessGuard.refuseExit` throws still pending.
extern "system" fn refuse_exit<'local>(mut env: EnvUnowned<'local>, _shutdown: JClass<'local>) {
    let _ = env.with_env(|env| {
        let guard = jni_str!("org/apache/spark/sql/sparkbridge/ProcessGuard");
        env.call_static_method(guard, jni_str!("refuseExit"), jni_sig!("()V"), &[]).map(drop)
    });
}

/// Returning from Rust's `main` would run no Java shutdown hook, and Spark tidies up in one.
extern "C" fn run_shutdown_hooks() {
    // A forked child has none of the JVM's threads.
    if HOST_PROCESS.get() != Some(&process::id()) {
        return;
    }
    let (sender, finished) = mpsc::channel();
    let shut_down = || bridge::invoke("ProcessGuard".into(), "shutDown", Vec::new()).map(drop);
    if threads::spawn(shut_down, move |result| drop(sender.send(result))).is_ok() {
        let _ = finished.recv_timeout(SHUTDOWN_PATIENCE);
    }
    logs::flush();
}
