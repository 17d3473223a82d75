//! The bridge threads: attached to the JVM, started on demand and retired when idle.

use std::{
    cell::Cell,
    hint,
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::{
        Mutex, MutexGuard, PoisonError,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, ThreadId},
    time::{Duration, Instant},
};

use jni::{JavaVM, sys};

use crate::error::{Error, IoContext, Result, panic_message};

/// Spark's parser and analyser recurse once per term of an expression. Untouched stack costs nothing.
pub(super) const STACK_BYTES: usize = 64 << 20;
const IDLE_LIFE: Duration = Duration::from_secs(10);
/// Waking a sleeping thread takes many times as long as a small JVM call, so each side first waits awake.
const AWAKE_WAIT: Duration = Duration::from_micros(100);

/// Does the work, then returns the step that reports it. The thread is idle again in between, so a
/// caller that makes one call after another keeps one thread.
type Job = Box<dyn FnOnce() -> Box<dyn FnOnce()> + Send>;

static IDLE: Mutex<Vec<(ThreadId, Sender<Job>)>> = Mutex::new(Vec::new());

thread_local! {
    static ATTACHED: Cell<bool> = const { Cell::new(false) };
}

fn idle() -> MutexGuard<'static, Vec<(ThreadId, Sender<Job>)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether this is a bridge thread, or a JVM thread in the middle of a call to Rust.
pub(super) fn is_attached() -> bool {
    ATTACHED.get()
}

/// Runs `work` on a thread that is attached for at least that long. `work` must not unwind.
pub(super) fn while_attached<T>(work: impl FnOnce() -> T) -> T {
    let before = ATTACHED.replace(true);
    let result = work();
    ATTACHED.set(before);
    result
}

/// Runs `work` on a bridge thread and passes its result to `report`, without waiting for either.
pub(crate) fn spawn<T: 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
    report: impl FnOnce(Result<T>) + Send + 'static,
) -> Result<()> {
    let job: Job = Box::new(|| {
        let result = panic::catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|payload| Err(Error::internal(panic_message(&*payload))));
        Box::new(|| report(result))
    });
    let idle_thread = idle().pop();
    match idle_thread {
        Some((_, jobs)) => jobs.send(job).map_err(|_| Error::internal("a bridge thread vanished")),
        None => {
            let builder = thread::Builder::new().name("sparkbridge".to_owned()).stack_size(STACK_BYTES);
            builder.spawn(|| serve(job)).map(drop).doing(|| "start a bridge thread".to_owned())
        }
    }
}

/// Runs `work` on an attached thread and waits for it.
pub(super) fn run<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    if is_attached() {
        return work();
    }
    let (sender, receiver) = mpsc::sync_channel(1);
    spawn(work, move |result| drop(sender.send(result)))?;
    let result = receive_soon(&receiver).or_else(|| receiver.recv().ok());
    result.unwrap_or_else(|| Err(Error::internal("a bridge thread vanished")))
}

fn receive_soon<T>(receiver: &Receiver<T>) -> Option<T> {
    let began = Instant::now();
    while began.elapsed() < AWAKE_WAIT {
        if let Some(value) = (0..64).find_map(|_| receiver.try_recv().inspect_err(|_| hint::spin_loop()).ok())
        {
            return Some(value);
        }
        // The sender may be waiting for this very core.
        thread::yield_now();
    }
    None
}

fn serve(first: Job) {
    let Ok(vm) = JavaVM::singleton().map(|vm| vm.get_raw()) else { return };
    let mut env = ptr::null_mut();
    let mut arguments = sys::JavaVMAttachArgs {
        version: sys::JNI_VERSION_1_8,
        name: c"sparkbridge".as_ptr().cast_mut(),
        group: ptr::null_mut(),
    };
    // SAFETY: the JVM is never destroyed, and both pointers are valid for the call.
    let attached =
        unsafe { ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &mut env, (&raw mut arguments).cast()) };
    let (sender, jobs) = mpsc::channel();
    let mut next = Some(first);
    // If attaching failed, the first job tries again and reports the failure.
    while_attached(|| {
        while let Some(job) = next {
            let report = job();
            idle().push((thread::current().id(), sender.clone()));
            report();
            next = wait_for_job(&jobs);
        }
    });
    if attached == sys::JNI_OK {
        // SAFETY: this thread is attached, and no Java frame or local reference is left on it.
        unsafe { ((**vm).v1_1.DetachCurrentThread)(vm) };
    }
}

fn wait_for_job(jobs: &Receiver<Job>) -> Option<Job> {
    receive_soon(jobs).or_else(|| jobs.recv_timeout(IDLE_LIFE).ok()).or_else(|| {
        let withdrawn = idle().extract_if(.., |(id, _)| *id == thread::current().id()).count() > 0;
        // Otherwise a caller has just picked this thread.
        if withdrawn { None } else { jobs.recv().ok() }
    })
}
