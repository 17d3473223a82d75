//! A worker process's loop: one task after another, until its executor closes the pipe.

#[cfg(test)]
mod damaged_requests;

use std::{
    cell::RefCell,
    ffi::OsStr,
    fs::{self, File},
    io::{self, BufReader, Write},
    os::{
        fd::{AsFd, AsRawFd},
        unix::ffi::OsStrExt,
    },
    rc::Rc,
};

use arrow::array::RecordBatch;
use memmap2::MmapMut;

use super::{
    channel::{self, Message},
    library,
    run::Run,
    surroundings::Surroundings,
};
use crate::{
    error::{Error, IoContext, Result},
    transfer::{Decoder, Layout},
};

pub(super) struct Worker {
    requests: BufReader<File>,
    replies: File,
    input: Option<MmapMut>,
    output: Option<MmapMut>,
    /// The executor reads nothing further until it is done with an output, so any answer frees that.
    output_is_free: bool,
}

impl Worker {
    /// Keeps the pipes to the executor private, so that nothing a function reads or prints can touch them.
    pub fn take_standard_streams() -> io::Result<Worker> {
        let requests = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let nothing = File::open("/dev/null")?;
        // SAFETY: all four descriptors are open, and the two that are replaced stay open.
        if unsafe {
            libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) < 0
                || libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) < 0
        } {
            return Err(io::Error::last_os_error());
        }
        Ok(Worker::new(requests, replies))
    }

    fn new(requests: File, replies: File) -> Worker {
        Worker {
            requests: BufReader::new(requests),
            replies,
            input: None,
            output: None,
            output_is_free: true,
        }
    }

    /// Returns only an error.
    pub fn serve(mut self, surroundings: Surroundings) -> io::Result<()> {
        surroundings.exit_with_executor(self.requests.get_ref().try_clone()?)?;
        self.replies.write_all(channel::GREETING)?;
        self.answer_until_closed()?;
        surroundings.exit()
    }

    fn answer_until_closed(self) -> io::Result<()> {
        let worker = Rc::new(RefCell::new(self));
        loop {
            let request = match worker.borrow_mut().receive() {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
                request => request?,
            };
            match (request.kind, &request.parts[..]) {
                (channel::FORGET, [name]) => library::forget_everywhere(&String::from_utf8_lossy(name)),
                (channel::START, [code, task]) => {
                    let ending = run_task(&worker, code, task);
                    let _ = io::stdout().flush();
                    if request.number != 0 {
                        let _ = io::stderr().write_all(channel::END_OF_PRINTING);
                    }
                    ending.write(&mut worker.borrow_mut().replies)?;
                }
                _ => return Err(io::Error::other("it expected a task")),
            }
        }
    }

    fn receive(&mut self) -> io::Result<Message> {
        let message = Message::read(&mut self.requests)?;
        self.output_is_free = true;
        match (message.kind, message.parts.first()) {
            (channel::CHUNK, Some(path)) => self.input = Some(map_shared(path)?),
            (channel::PROCEED, Some(path)) => self.output = Some(map_shared(path)?),
            _ => {}
        }
        Ok(message)
    }

    fn ask(&mut self, question: Message, expected: &[u8]) -> Result<Message> {
        let answer = question.write(&mut self.replies).and_then(|()| self.receive()).doing(talking)?;
        match answer.kind {
            channel::STOP => Err(Error::Function("the task has ended".to_owned())),
            kind if expected.contains(&kind) => Ok(answer),
            kind => {
                Err(Error::Internal(format!("a worker got the unexpected answer {:?}", char::from(kind))))
            }
        }
    }

    fn pull(&mut self, decoder: &Decoder) -> Result<Option<RecordBatch>> {
        let answer = self.ask(Message::new(channel::PULL), &[channel::CHUNK, channel::END_OF_INPUT])?;
        if answer.kind == channel::END_OF_INPUT {
            return Ok(None);
        }
        let chunk = self.input.as_ref().and_then(|memory| memory.get(..answer.number as usize));
        decoder.decode(chunk.ok_or_else(too_small)?).map(Some)
    }

    fn emit(&mut self, layout: &Layout) -> Result<()> {
        let size = layout.packed_size();
        if !self.output_is_free || self.output.as_ref().is_none_or(|memory| memory.len() < size) {
            self.ask(Message { number: size as u64, ..Message::new(channel::RESERVE) }, &[channel::PROCEED])?;
        }
        layout.pack(self.output.as_mut().and_then(|memory| memory.get_mut(..size)).ok_or_else(too_small)?);
        self.output_is_free = false;
        Message::new(channel::OUTPUT).write(&mut self.replies).doing(talking)
    }
}

fn talking() -> String {
    "talk to the executor".to_owned()
}

fn too_small() -> Error {
    Error::internal("a batch does not fit its shared memory")
}

/// Returns the message that ends the task.
fn run_task(worker: &Rc<RefCell<Worker>>, code: &[u8], task: &[u8]) -> Message {
    let failed = |counts: String, error: Error| Message {
        parts: vec![counts.into(), error.to_string().into()],
        ..Message::new(channel::FAILED)
    };
    let puller = worker.clone();
    // SAFETY: an executor starts workers from the executable of the driver that sent the function, or else tells
    // them that they were built separately. The driver sends them only functions that are in its executable.
    let mut run = match unsafe { Run::start(code, task, move |decoder| puller.borrow_mut().pull(decoder)) } {
        Ok(run) => run,
        Err(error) => return failed(String::new(), error),
    };
    let mut emit_all = || {
        while let Some(layout) = run.next()? {
            worker.borrow_mut().emit(&layout)?;
        }
        Ok(())
    };
    // A task that stops the function early succeeds, so its counts matter after an error too.
    match (emit_all(), run.finish()) {
        (Ok(()), counts) => Message { parts: vec![counts.into()], ..Message::new(channel::DONE) },
        (Err(error), counts) => failed(counts, error),
    }
}

fn map_shared(path: &[u8]) -> io::Result<MmapMut> {
    let path = OsStr::from_bytes(path);
    let file = File::options().read(true).write(true).open(path)?;
    // Both sides have it open now, and without a name it cannot be left behind.
    fs::remove_file(path)?;
    // SAFETY: the file is private to this worker and its executor, which never resizes it, and the
    // protocol gives it to one side at a time.
    unsafe { MmapMut::map_mut(&file) }
}
