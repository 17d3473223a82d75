//! A query's result as an async stream.

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
    vec,
};

use async_channel::Receiver;
use futures_core::{FusedStream, Stream};

use super::{
    action::{Action, CancelHandle, settings},
    supervisor::Settings,
};
use crate::{error::Result, sql::DataFrame};

/// A query's batches or rows, in order and in bounded memory, as a [`Stream`] that blocks no runtime.
///
/// The query starts at the first poll, and dropping the stream cancels it. An error is the last item.
#[must_use = "a stream does nothing until it is polled"]
pub struct AsyncStream<T> {
    /// Reads and converts batches. `None` once it has ended.
    reader: Option<Action<()>>,
    handle: CancelHandle,
    chunks: Pin<Box<Receiver<Vec<T>>>>,
    chunk: vec::IntoIter<T>,
}

impl<T: Send + 'static> AsyncStream<T> {
    /// `open` starts the query, and returns a function that gives its next items, or none at the end.
    pub(super) fn new<Next: FnMut() -> Result<Vec<T>>>(
        frame: DataFrame,
        open: impl FnOnce(&DataFrame) -> Result<Next> + Send + 'static,
    ) -> AsyncStream<T> {
        let (post, chunks) = async_channel::bounded(1);
        let reader = frame.action(move |frame| {
            let mut next = open(frame)?;
            loop {
                let chunk = next()?;
                // Rows that have already arrived would outlast a cancellation.
                frame.spark.session.call("checkRunning", [])?;
                if chunk.is_empty() || post.send_blocking(chunk).is_err() {
                    return Ok(());
                }
            }
        });
        AsyncStream {
            handle: reader.cancel_handle(),
            reader: Some(reader),
            chunks: Box::pin(chunks),
            chunk: Vec::new().into_iter(),
        }
    }

    settings!();

    fn with_settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        self.reader = self.reader.map(|reader| reader.with_settings(change));
        self
    }

    /// A handle that cancels it.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.handle.clone()
    }

    /// The next item, or `None` at the end. No item is lost if the future is dropped.
    pub async fn next_item(&mut self) -> Result<Option<T>> {
        std::future::poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await.transpose()
    }
}

// Items are only ever moved.
impl<T> Unpin for AsyncStream<T> {}

impl<T: Send + 'static> Stream for AsyncStream<T> {
    type Item = Result<T>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<T>>> {
        let stream = self.get_mut();
        loop {
            if let Some(item) = stream.chunk.next() {
                return Poll::Ready(Some(Ok(item)));
            }
            let Some(reader) = &mut stream.reader else { return Poll::Ready(None) };
            if let Poll::Ready(Some(chunk)) = stream.chunks.as_mut().poll_next(context) {
                stream.chunk = chunk.into_iter();
                continue;
            }
            let end = ready!(Pin::new(reader).poll(context));
            // Frees a reader that outlived its cancellation.
            stream.chunks.close();
            // The reader may have sent its last chunk since the look above.
            let last = stream.chunks.try_recv().ok();
            stream.reader = None;
            match end {
                Ok(()) => stream.chunk = last.unwrap_or_default().into_iter(),
                Err(error) => return Poll::Ready(Some(Err(error))),
            }
        }
    }
}

impl<T: Send + 'static> FusedStream for AsyncStream<T> {
    fn is_terminated(&self) -> bool {
        self.reader.is_none() && self.chunk.len() == 0
    }
}

impl<T> fmt::Debug for AsyncStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncStream").finish_non_exhaustive()
    }
}
