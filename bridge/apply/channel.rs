//! Messages between a worker and its executor (the shim's `Worker`). Batches travel in shared memory.
//!
//! A message is a kind, a number, and a counted list of counted byte strings, all big-endian.

use std::io::{self, Read, Write};

/// Sent first, so that the executor can skip what a library printed before the worker took over.
pub(super) const GREETING: &[u8] = b"\0sparkbridge worker\0";
/// Printed after each task if the executor asks, so that it can tell when it has all that the task printed.
pub(super) const END_OF_PRINTING: &[u8] = b"\0sparkbridge task ended\0\n";

// From the executor.
/// A function and a task. A `number` other than zero asks for [`END_OF_PRINTING`].
pub(super) const START: u8 = b'S';
/// Input of `number` bytes. A part names the file that the input is in from now on.
pub(super) const CHUNK: u8 = b'C';
pub(super) const END_OF_INPUT: u8 = b'E';
/// The output memory is free and large enough. A part names the file that it is from now on.
pub(super) const PROCEED: u8 = b'G';
/// The task wants no more rows.
pub(super) const STOP: u8 = b'X';
/// Between tasks. A part names a handle whose value is no longer needed. There is no answer.
pub(super) const FORGET: u8 = b'F';

// From the worker.
pub(super) const PULL: u8 = b'p';
/// Asks to write `number` bytes of output.
pub(super) const RESERVE: u8 = b'r';
pub(super) const OUTPUT: u8 = b'o';
/// A part holds the task's counts.
pub(super) const DONE: u8 = b'd';
/// The parts hold the task's counts and the reason.
pub(super) const FAILED: u8 = b'f';

#[derive(Debug, PartialEq)]
pub(super) struct Message {
    pub kind: u8,
    pub number: u64,
    pub parts: Vec<Vec<u8>>,
}

impl Message {
    pub fn new(kind: u8) -> Message {
        Message { kind, number: 0, parts: Vec::new() }
    }

    pub fn read(from: &mut impl Read) -> io::Result<Message> {
        let ([kind], number, [count]) =
            (read_array(from)?, u64::from_be_bytes(read_array(from)?), read_array(from)?);
        let mut read_part = |_| {
            let length = u64::from(u32::from_be_bytes(read_array(from)?));
            let mut part = Vec::new();
            let complete = from.take(length).read_to_end(&mut part)? as u64 == length;
            if complete { Ok(part) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        };
        Ok(Message { kind, number, parts: (0..count).map(&mut read_part).collect::<io::Result<_>>()? })
    }

    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let mut bytes = [&[self.kind][..], &self.number.to_be_bytes(), &[self.parts.len() as u8]].concat();
        for part in &self.parts {
            bytes.extend((part.len() as u32).to_be_bytes());
            bytes.extend(part);
        }
        to.write_all(&bytes)
    }
}

fn read_array<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_survive_and_truncated_ones_are_errors() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let parts = (0..random.usize(0..4))
                .map(|_| (0..random.usize(0..50)).map(|_| random.u8(..)).collect())
                .collect();
            let message = Message { kind: random.u8(..), number: random.u64(..), parts };
            let mut bytes = Vec::new();
            message.write(&mut bytes).unwrap();
            assert_eq!(Message::read(&mut &bytes[..]).unwrap(), message);
            assert!(Message::read(&mut &bytes[..random.usize(..bytes.len())]).is_err());
        }
    }
}
