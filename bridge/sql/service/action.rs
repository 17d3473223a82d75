//! Work that runs on the library's threads, and can be awaited, waited for and cancelled.

use std::{
    fmt, panic,
    pin::Pin,
    sync::{
        Arc,
        mpsc::{self, Sender},
    },
    task::{Context, Poll},
    time::Instant,
};

use async_channel::Receiver;
use futures_core::Stream;

use super::supervisor::{self, Event, Outcome, Settings, Supervisor};
use crate::{
    error::{Error, Result},
    jvm,
    sql::Spark,
};

/// Spark calls as a future that blocks no runtime. Made by [`Spark::action`] and the `_async` methods.
///
/// Nothing runs until it is awaited, [waited for](Self::wait) or [started](Self::start). Dropping it cancels its
/// Spark jobs and no others.
#[must_use = "an action does nothing until it is awaited, waited for or started"]
pub struct Action<T> {
    waiting: Option<Box<Supervisor<T>>>,
    running: Option<RunningAction<T>>,
    handle: CancelHandle,
}

/// An [`Action`] that has begun. Await it or [wait](Self::wait) for it; dropping it cancels it.
#[must_use = "dropping a running action cancels it"]
pub struct RunningAction<T> {
    outcome: Pin<Box<Receiver<Outcome<T>>>>,
    handle: CancelHandle,
}

/// Cancels an [`Action`] or an [`AsyncStream`](super::AsyncStream) from any thread, before or after it starts.
#[derive(Debug, Clone)]
pub struct CancelHandle(Arc<Sender<Event>>);

impl CancelHandle {
    /// Returns at once. Unless its work still succeeds, the action ends with [`Error::Cancelled`].
    pub fn cancel(&self) {
        let _ = self.0.send(Event::Cancel);
    }
}

impl Spark {
    /// Makes one action of any blocking calls, such as a write or several queries.
    ///
    /// `work` gets this session, and runs on a thread of the library's. The action's settings and its
    /// cancellation reach every Spark call that `work` makes on that thread.
    pub fn action<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Spark) -> Result<T> + Send + 'static,
    ) -> Action<T> {
        let ((sender, events), spark) = (mpsc::channel(), self.clone());
        let handle = CancelHandle(Arc::new(sender));
        let supervisor = Supervisor {
            spark: self.clone(),
            work: Box::new(move || work(&spark)),
            settings: Settings::default(),
            events: (handle.0.clone(), events),
        };
        Action { waiting: Some(Box::new(supervisor)), running: None, handle }
    }

    /// Cancels every action of this [job group](Action::job_group) that has started.
    pub fn cancel_job_group(&self, group: &str) {
        supervisor::cancel_group(group);
    }
}

/// The methods that set how an action runs, for a type with a method `with_settings`.
macro_rules! settings {
    () => {
        /// Cancels it this long after it starts, with [`Error::TimedOut`](crate::Error::TimedOut).
        pub fn timeout(self, limit: std::time::Duration) -> Self {
            self.with_settings(|settings| settings.timeout = Some(limit))
        }

        /// Cancels it at this time, with [`Error::TimedOut`](crate::Error::TimedOut).
        pub fn deadline(self, deadline: std::time::Instant) -> Self {
            self.with_settings(|settings| settings.deadline = Some(deadline))
        }

        /// Names its jobs in the web UI and the event log, and for [`Spark::cancel_job_group`](crate::Spark::cancel_job_group).
        pub fn job_group(self, group: &str, description: &str) -> Self {
            self.with_settings(|settings| settings.group = Some((group.to_owned(), description.to_owned())))
        }

        /// Runs its jobs in this pool. Pools share the cores fairly, and jobs within one queue up.
        pub fn scheduler_pool(self, pool: &str) -> Self {
            self.with_settings(|settings| settings.pool = Some(pool.to_owned()))
        }

        /// Calls `report` on a thread of the library's when the counts change, at most ten times a second and
        /// once more before the end.
        pub fn on_progress(self, report: impl FnMut(super::Progress) + Send + 'static) -> Self {
            self.with_settings(|settings| settings.on_progress = Some(Box::new(report)))
        }
    };
}
pub(super) use settings;

impl<T: Send + 'static> Action<T> {
    settings!();

    pub(super) fn with_settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        if let Some(supervisor) = &mut self.waiting {
            change(&mut supervisor.settings);
        }
        self
    }

    /// A handle that cancels it.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.handle.clone()
    }

    /// Starts it in the background.
    pub fn start(mut self) -> RunningAction<T> {
        self.take_running()
    }

    /// Runs it, and blocks until it ends.
    pub fn wait(self) -> Result<T> {
        self.start().wait()
    }

    fn take_running(&mut self) -> RunningAction<T> {
        self.running.take().unwrap_or_else(|| {
            let (post, outcome) = async_channel::bounded(1);
            if let Some(mut supervisor) = self.waiting.take() {
                let Settings { timeout, deadline, group, .. } = &mut supervisor.settings;
                let timed_out = timeout.and_then(|limit| Instant::now().checked_add(limit));
                *deadline = deadline.iter().copied().chain(timed_out).min();
                if let Some((group, _)) = group {
                    supervisor::join_group(group, &self.handle.0);
                }
                let reply = post.clone();
                let report = move |outcome: Result<_>| {
                    _ = reply.try_send(outcome.unwrap_or_else(|error| Ok(Err(error))))
                };
                if let Err(error) = jvm::spawn(|| Ok(supervisor.run()), report) {
                    let _ = post.try_send(Ok(Err(error)));
                }
            }
            RunningAction { outcome: Box::pin(outcome), handle: self.handle.clone() }
        })
    }
}

impl<T: Send + 'static> Future for Action<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let running = self.take_running();
        Pin::new(self.running.insert(running)).poll(context)
    }
}

impl<T> RunningAction<T> {
    /// Blocks until it ends.
    pub fn wait(self) -> Result<T> {
        unpack(self.outcome.recv_blocking().ok())
    }

    /// The same as [`CancelHandle::cancel`].
    pub fn cancel(&self) {
        self.handle.cancel();
    }
}

impl<T> Future for RunningAction<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        self.outcome.as_mut().poll_next(context).map(unpack)
    }
}

impl<T> Drop for RunningAction<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// A panic in the work goes on in the caller, as if the work had run there.
fn unpack<T>(outcome: Option<Outcome<T>>) -> Result<T> {
    let taken = || Error::InvalidArgument("the action's result has already been taken".to_owned());
    outcome.ok_or_else(taken)?.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

impl<T> fmt::Debug for Action<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Action").field("started", &self.waiting.is_none()).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for RunningAction<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunningAction").finish_non_exhaustive()
    }
}
