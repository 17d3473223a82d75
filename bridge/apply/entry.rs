//! Turns a copy of the program into a worker, before its `main` can run.

use std::{
    env,
    ffi::{c_char, c_int},
    io::{self, Write},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use super::{surroundings::Surroundings, worker};

pub(super) const WORKER_VARIABLE: &str = "SPARKBRIDGE_WORKER";
/// The variable's value when the executable is not a copy of the driver's.
const BUILT_SEPARATELY_VALUE: &str = "separate";
/// The same as a task thread's in local mode.
const STACK_BYTES: usize = 8 << 20;

type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
pub(super) static ENTRY: Constructor = enter;

static IN_WORKER: AtomicBool = AtomicBool::new(false);
static BUILT_SEPARATELY: AtomicBool = AtomicBool::new(false);

pub(super) fn is_built_separately() -> bool {
    BUILT_SEPARATELY.load(Ordering::Relaxed)
}

pub(crate) fn in_worker() -> bool {
    IN_WORKER.load(Ordering::Relaxed)
}

unsafe extern "C" fn enter(count: c_int, arguments: *const *const c_char, environment: *const *const c_char) {
    let Some(origin) = env::var_os(WORKER_VARIABLE).filter(|_| !is_privileged()) else { return };
    BUILT_SEPARATELY.store(origin == BUILT_SEPARATELY_VALUE, Ordering::Relaxed);
    IN_WORKER.store(true, Ordering::Relaxed);
    // SAFETY: `main` has not started, so no thread of the program's is reading the environment. The
    // other calls have no preconditions.
    unsafe {
        // The worker's own children are ordinary programs.
        env::remove_var(WORKER_VARIABLE);
        // Ctrl-C at a terminal is for the driver to handle.
        libc::setsid();
        // As Rust's runtime does before `main`.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
    // When memory runs out, Linux then kills a worker rather than the larger process that holds the JVM.
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let served = worker::Worker::take_standard_streams().and_then(|worker| {
        #[cfg(target_os = "linux")]
        for constructor in later_constructors() {
            // SAFETY: the loader would have made exactly this call had `enter` returned.
            unsafe { constructor(count, arguments, environment) };
        }
        let thread = thread::Builder::new().name("sparkbridge-worker".to_owned()).stack_size(STACK_BYTES);
        thread
            .spawn(|| worker.serve(Surroundings::set_up()))?
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("it panicked")))
    });
    if let Err(error) = &served {
        let _ = writeln!(io::stderr(), "sparkbridge's worker stopped: {error}");
    }
    std::process::exit(served.is_err().into());
}

/// A set-user-id program must not let its caller's environment choose what it runs.
pub(crate) fn is_privileged() -> bool {
    // SAFETY: neither call has preconditions.
    unsafe {
        #[cfg(target_os = "linux")]
        return libc::getauxval(libc::AT_SECURE) != 0;
        #[cfg(not(target_os = "linux"))]
        return libc::issetugid() != 0;
    }
}

/// The executable's constructors that come after [`ENTRY`]: other crates' and C++ libraries' set-up.
#[cfg(target_os = "linux")]
fn later_constructors() -> impl Iterator<Item = Constructor> {
    unsafe extern "C" {
        static __init_array_end: [Option<Constructor>; 0];
    }
    let (own, end) =
        ((&raw const ENTRY).expose_provenance(), (&raw const __init_array_end).expose_provenance());
    // SAFETY: the linker puts `ENTRY` in the array of constructors that ends at this symbol.
    let read = |address| unsafe {
        std::ptr::with_exposed_provenance::<Option<Constructor>>(address).read_volatile()
    };
    (own..end).step_by(size_of::<Constructor>()).skip(1).filter_map(read)
}
