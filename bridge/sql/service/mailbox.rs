//! Hands values from a thread that may block to a task that may not, on any async runtime.

use std::{
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, SyncSender, TryRecvError},
    },
    task::{Context, Poll, Waker},
};

type SharedWaker = Arc<Mutex<Option<Waker>>>;

pub(super) struct Mailbox<T> {
    /// The lock is never taken. It makes the mailbox `Sync`.
    values: Mutex<Receiver<T>>,
    waker: SharedWaker,
}

pub(super) struct Post<T> {
    values: SyncSender<T>,
    /// Declared after `values`, so that the task wakes to find the mailbox closed.
    alarm: Alarm,
}

struct Alarm(SharedWaker);

/// The mailbox holds one value.
pub(super) fn mailbox<T>() -> (Post<T>, Mailbox<T>) {
    let ((sender, receiver), waker) = (mpsc::sync_channel(1), SharedWaker::default());
    (Post { values: sender, alarm: Alarm(waker.clone()) }, Mailbox { values: Mutex::new(receiver), waker })
}

impl Alarm {
    fn ring(&self) {
        let waker = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        waker.into_iter().for_each(Waker::wake);
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        self.ring();
    }
}

impl<T> Post<T> {
    /// Waits for room. Returns false if the mailbox has gone.
    pub fn send(&self, value: T) -> bool {
        let delivered = self.values.send(value).is_ok();
        self.alarm.ring();
        delivered
    }
}

impl<T> Mailbox<T> {
    /// `None` once nothing more can come.
    pub fn poll(&mut self, context: &Context<'_>) -> Poll<Option<T>> {
        *self.waker.lock().unwrap_or_else(PoisonError::into_inner) = Some(context.waker().clone());
        match self.receiver().try_recv() {
            Err(TryRecvError::Empty) => Poll::Pending,
            received => Poll::Ready(received.ok()),
        }
    }

    pub fn wait(&mut self) -> Option<T> {
        self.receiver().recv().ok()
    }

    fn receiver(&mut self) -> &Receiver<T> {
        self.values.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}
