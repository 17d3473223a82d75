//! Runs an action's work on one bridge thread, and watches it from another.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        mpsc::{Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    error::{Error, Result},
    jvm::{self, Arguments, Callback, Handle, Registration, Value},
    sql::Spark,
};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
/// How long cancelled work may take to end, before its caller is told without it.
const GRACE: Duration = Duration::from_secs(2);

/// How far an [`Action`](super::Action) has come. Spark plans in stages, so `tasks` grows as it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The tasks of the stages that have begun.
    pub tasks: u64,
    /// How many of them have succeeded.
    pub completed_tasks: u64,
    /// How many are running.
    pub running_tasks: u64,
    /// The rows that the completed tasks read from data sources.
    pub rows_read: u64,
    /// The bytes that they read.
    pub bytes_read: u64,
}

/// The work's result, or its panic.
pub(super) type Outcome<T> = thread::Result<Result<T>>;

pub(super) enum Event {
    Cancel,
    Ended(Result<Value>),
}

/// The running actions that have a job group.
static GROUPED: Mutex<Vec<(String, Weak<Sender<Event>>)>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn join_group(group: &str, events: &Arc<Sender<Event>>) {
    let mut grouped = lock(&GROUPED);
    grouped.retain(|(_, events)| events.strong_count() > 0);
    grouped.push((group.to_owned(), Arc::downgrade(events)));
}

pub(super) fn cancel_group(group: &str) {
    for (_, events) in lock(&GROUPED).iter().filter(|(name, _)| name == group) {
        events.upgrade().inspect(|events| drop(events.send(Event::Cancel)));
    }
}

#[derive(Default)]
pub(super) struct Settings {
    pub group: Option<(String, String)>,
    pub pool: Option<String>,
    pub timeout: Option<Duration>,
    pub deadline: Option<Instant>,
    pub on_progress: Option<Box<dyn FnMut(Progress) + Send>>,
}

pub(super) type Work<T> = Box<dyn FnOnce() -> Result<T> + Send>;

pub(super) struct Supervisor<T> {
    pub spark: Spark,
    pub work: Work<T>,
    pub settings: Settings,
    pub events: (Arc<Sender<Event>>, Receiver<Event>),
}

/// What the shim's `ActionScope` calls, once it has marked the thread's jobs.
struct Errand<T> {
    work: Mutex<Option<Work<T>>>,
    outcome: Mutex<Option<Outcome<T>>>,
}

impl<T: Send> Callback for Errand<T> {
    fn call(&self, _: &str, _: Arguments) -> Result<Value> {
        let work = lock(&self.work).take();
        let outcome = work.map(|work| panic::catch_unwind(AssertUnwindSafe(work)));
        *lock(&self.outcome) = outcome;
        Ok(Value::Null)
    }
}

impl<T: Send + 'static> Supervisor<T> {
    /// A panic of the progress callback cancels the work, and is the outcome.
    pub fn run(self) -> Outcome<T> {
        panic::catch_unwind(AssertUnwindSafe(|| self.watch()))?.unwrap_or_else(|error| Ok(Err(error)))
    }

    fn watch(self) -> Result<Outcome<T>> {
        let Supervisor { spark, work, settings, events: (sender, events) } = self;
        let Settings { group, pool, mut deadline, mut on_progress, .. } = settings;
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|deadline| deadline <= Instant::now());
        if events.try_recv().is_ok() {
            return Err(Error::Cancelled);
        }
        if is_due(deadline) {
            return Err(Error::TimedOut);
        }
        let (group, description) = group.unzip();
        let arguments = [group.into(), description.into(), pool.into(), on_progress.is_some().into()];
        // Closing it cancels whatever is still running.
        let scope: Handle = spark.call_in("ActionScope", "open", arguments)?.try_into()?;
        let errand = Arc::new(Errand { work: Mutex::new(Some(work)), outcome: Mutex::default() });
        let registration = Registration::new(errand.clone());
        jvm::call_later(&scope, "run", [registration.id()], move |end| drop(sender.send(Event::Ended(end))))?;

        let (mut stopped, mut reported) = (None, Progress::default());
        loop {
            let until_deadline = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let wait =
                until_deadline.into_iter().chain(on_progress.is_some().then_some(PROGRESS_PERIOD)).min();
            let event = events.recv_timeout(wait.unwrap_or(Duration::MAX)).ok();
            if let Some(report) = &mut on_progress {
                let progress = read_progress(&scope, matches!(event, Some(Event::Ended(_))))?;
                if std::mem::replace(&mut reported, progress) != progress {
                    report(progress);
                }
            }
            let reason = match (event, &stopped) {
                (Some(Event::Ended(end)), _) => {
                    let outcome = lock(&errand.outcome).take();
                    let unrun = || end.err().unwrap_or_else(|| Error::internal("an action did not run"));
                    let outcome = outcome.unwrap_or_else(|| Ok(Err(unrun())));
                    // Work that succeeded in spite of a cancellation did succeed, and may have written.
                    return Ok(outcome.map(|result| result.map_err(|error| stopped.unwrap_or(error))));
                }
                (_, Some(reason)) if is_due(deadline) => return Err(reason.clone()),
                (Some(Event::Cancel), None) => Error::Cancelled,
                (None, None) if is_due(deadline) => Error::TimedOut,
                _ => continue,
            };
            scope.call("cancel", [])?;
            (stopped, deadline) = (Some(reason), Some(Instant::now() + GRACE));
        }
    }
}

fn read_progress(scope: &Handle, last: bool) -> Result<Progress> {
    let [tasks, completed_tasks, running_tasks, rows_read, bytes_read] =
        scope.call("progress", [last.into()])?.into_counts()?;
    Ok(Progress { tasks, completed_tasks, running_tasks, rows_read, bytes_read })
}
