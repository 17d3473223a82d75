//! What a worker sets up around its functions, and takes with it when its executor goes.

use std::{
    env,
    fs::{self, File},
    io,
    os::fd::AsRawFd,
    path::PathBuf,
    thread,
};

use tracing::level_filters::LevelFilter;

/// Set by the shim's `WorkerKind`.
const SCRATCH_VARIABLE: &str = "SPARKBRIDGE_WORKER_SCRATCH";
const LEVEL_VARIABLE: &str = "SPARKBRIDGE_WORKER_LOG_LEVEL";

#[derive(Clone)]
pub(super) struct Surroundings {
    scratch: Option<PathBuf>,
}

impl Surroundings {
    pub fn set_up() -> Surroundings {
        // `main` never runs here, so the program's own subscriber is never installed.
        let level = env::var(LEVEL_VARIABLE).ok().and_then(|level| level.parse::<LevelFilter>().ok());
        if let Some(level) = level.filter(|level| *level != LevelFilter::OFF) {
            let subscriber = tracing_subscriber::fmt().with_max_level(level).with_ansi(false);
            let _ = subscriber.with_writer(io::stderr).try_init();
        }
        Surroundings { scratch: env::var_os(SCRATCH_VARIABLE).map(PathBuf::from) }
    }

    /// A function that never returns must not outlive an executor that was killed.
    pub fn exit_with_executor(&self, requests: File) -> io::Result<()> {
        let surroundings = self.clone();
        let watch = move || {
            let mut hang_up = libc::pollfd { fd: requests.as_raw_fd(), events: libc::POLLHUP, revents: 0 };
            // SAFETY: `hang_up` is one valid entry, and `requests` keeps its descriptor open.
            while unsafe { libc::poll(&mut hang_up, 1, -1) } < 1 {}
            surroundings.exit()
        };
        thread::Builder::new().spawn(watch).map(drop)
    }

    /// Ends the worker and its children, such as a compiler.
    pub fn exit(&self) -> ! {
        if let Some(scratch) = &self.scratch {
            let _ = fs::remove_dir_all(scratch);
        }
        // SAFETY: none of these has preconditions. The only group with this process's id is the one that it began.
        unsafe {
            libc::killpg(libc::getpid(), libc::SIGKILL);
            libc::_exit(0)
        }
    }
}
