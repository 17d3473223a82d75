//! Ctrl-C and SIGTERM as a flag, so that work is cancelled and scratch files go.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicBool, Ordering},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static TERMINATED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A second signal, before the first has been [taken](take), ends the process.
pub fn catch() -> std::io::Result<()> {
    flag::register(SIGTERM, TERMINATED.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 128 + signal, INTERRUPTED.clone())?;
        flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn take() -> bool {
    INTERRUPTED.swap(false, Ordering::Relaxed)
}

/// Whether a signal came from another program rather than from the keyboard.
pub fn was_terminated() -> bool {
    TERMINATED.load(Ordering::Relaxed)
}
