//! The signals and exit status of a program that has taken over a cluster manager's JVM process.

use std::{
    ffi::{c_int, c_void},
    io::{self, Write},
    mem::MaybeUninit,
    process, ptr,
    sync::OnceLock,
};

use super::bridge;

static DRIVER_PROCESS: OnceLock<u32> = OnceLock::new();

unsafe extern "C" {
    /// Unlike `atexit`, it passes the status.
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// The mask is still that of the JVM thread that was replaced. Ignoring SIGPIPE is what Rust's runtime does next.
pub(crate) fn reset_signals() {
    let mut none = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` fills the set before it is read, and no handler is installed.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
}

/// At exit, tells the shim's `HostedDriver` the status, before the JVM's shutdown hooks run.
pub(crate) fn report_status_at_exit() {
    DRIVER_PROCESS.get_or_init(process::id);
    // SAFETY: the handler cannot unwind, and ignores its argument.
    unsafe { on_exit(report_status, ptr::null_mut()) };
}

extern "C" fn report_status(status: c_int, _: *mut c_void) {
    // A forked child has none of the JVM's threads.
    if DRIVER_PROCESS.get() == Some(&process::id())
        && let Err(error) = bridge::shim("HostedDriver", "finish", [i64::from(status & 0xff).into()])
    {
        let _ = writeln!(io::stderr(), "sparkbridge cannot report the program's status: {error}");
    }
}
