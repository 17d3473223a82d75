//! Whatever an executor sends, a worker answers or stops with an error. `SPARKBRIDGE_FUZZ_ROUNDS` makes the run longer.
//!
//! A worker calls the offset and deletes the paths that it is given, so those are lost here but never altered.

use std::{
    env,
    fs::{self, File},
    io::{self, Read, Seek, Write},
    iter,
    os::unix::ffi::OsStrExt,
};

use fastrand::Rng;
use tempfile::TempDir;

use super::Worker;
use crate::apply::{
    Code, Context, Function, Partition,
    channel::{
        CHUNK, DONE, END_OF_INPUT, FAILED, FORGET, Message, OUTPUT, PROCEED, PULL, RESERVE, START, STOP,
    },
};

const KINDS: [u8; 8] = [START, CHUNK, END_OF_INPUT, PROCEED, STOP, FORGET, PULL, 0];
const SCHEMA: &str = r#"[{"name":"n","kind":"long","nullable":true,"children":0}]"#;
/// Three rows of one fixed-width column without nulls.
const CHUNK_WORDS: [u64; 7] = [3, 1, 0, 24, 7, 8, 9];

fn rounds() -> u64 {
    env::var("SPARKBRIDGE_FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap())
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.u32(1..4) {
        let place = random.usize(..=bytes.len());
        let end = bytes.len().min(place + random.usize(..4));
        match random.u32(..8) {
            0 => bytes.truncate(place),
            1 => bytes[place..end].fill(0xff),
            2 => drop(bytes.drain(place..end)),
            3 => bytes.insert(place, b'0' + random.u8(..10)),
            _ => bytes[place..end].fill_with(|| random.u8(..)),
        }
    }
}

fn code() -> Vec<u8> {
    let unchanged = Function::new(&(), |(), partition: Partition| Ok(partition)).unwrap();
    Context::new(&Code::Inline(unchanged)).unwrap().bytes().to_vec()
}

/// An executor's side of two tasks: one of two chunks, and one that it stops.
struct Executor {
    folder: TempDir,
    requests: Vec<Message>,
    output: File,
}

impl Executor {
    /// `alter` gets the end of the first task's description, which has no path in it.
    fn new(alter: impl FnOnce(&mut Vec<u8>)) -> Executor {
        let folder = tempfile::tempdir().unwrap();
        let [input, output, scratch] = ["input", "output", "scratch"].map(|name| folder.path().join(name));
        fs::write(&input, CHUNK_WORDS.map(u64::to_le_bytes).as_flattened()).unwrap();
        fs::write(&output, [0; 256]).unwrap();

        let paths = serde_json::json!({ "scratch": scratch, "files": folder.path() }).to_string();
        let start = |rest: &[u8]| Message {
            parts: vec![code(), [paths.trim_end_matches('}').as_bytes(), rest].concat()],
            ..Message::new(START)
        };
        let rest =
            format!(r#","partition":0,"attempt":0,"executor":"1","input":{SCHEMA:?},"output":{SCHEMA:?}}}"#);
        let mut altered = rest.clone().into_bytes();
        alter(&mut altered);
        let chunk = || Message { number: size_of_val(&CHUNK_WORDS) as u64, ..Message::new(CHUNK) };
        let requests = vec![
            start(&altered),
            Message { parts: vec![input.as_os_str().as_bytes().into()], ..chunk() },
            Message { parts: vec![output.as_os_str().as_bytes().into()], ..Message::new(PROCEED) },
            chunk(),
            Message::new(END_OF_INPUT),
            Message { parts: vec![b"no-such-handle".into()], ..Message::new(FORGET) },
            start(rest.as_bytes()),
            Message::new(STOP),
        ];
        Executor { output: File::open(output).unwrap(), folder, requests }
    }

    fn damage(&mut self, random: &mut Rng) {
        let (place, other) = (random.usize(..self.requests.len()), random.usize(..self.requests.len()));
        let request = &mut self.requests[place];
        match random.u32(..8) {
            0 | 1 => request.kind = random.choice(KINDS).unwrap(),
            // A task's number would only make the worker print.
            2 if request.kind != START => request.number = random.u64(..) >> random.u32(..64),
            3 => drop(request.parts.pop()),
            4 if request.kind == START => {
                let length = random.usize(..request.parts[0].len());
                request.parts[0].truncate(length);
            }
            5 => self.requests.swap(place, other),
            6 => {
                let memory = self.folder.path().join(random.choice(["input", "output"]).unwrap());
                File::options().write(true).open(memory).unwrap().set_len(random.u64(..100)).unwrap();
            }
            _ => drop(self.requests.remove(place)),
        }
    }

    /// How the worker ended, and its replies.
    fn run(&self) -> (io::Result<()>, Vec<Message>) {
        let [mut requests, mut replies] = [(); 2].map(|()| tempfile::tempfile_in(&self.folder).unwrap());
        self.requests.iter().for_each(|request| request.write(&mut requests).unwrap());
        requests.flush().and_then(|()| requests.rewind()).unwrap();
        let ending = Worker::new(requests, replies.try_clone().unwrap()).answer_until_closed();
        replies.rewind().unwrap();
        (ending, iter::from_fn(|| Message::read(&mut replies).ok()).collect())
    }
}

fn kinds(replies: &[Message]) -> Vec<u8> {
    replies.iter().map(|reply| reply.kind).collect()
}

fn reason(reply: &Message) -> String {
    String::from_utf8_lossy(reply.parts.get(1).map_or(&[], Vec::as_slice)).into_owned()
}

#[test]
fn intact_requests_move_rows_through_shared_memory() {
    let mut executor = Executor::new(|_| {});
    let (ending, replies) = executor.run();
    ending.unwrap();
    assert_eq!(kinds(&replies), [PULL, RESERVE, OUTPUT, PULL, OUTPUT, PULL, DONE, PULL, FAILED]);
    let mut output = vec![0; replies[1].number as usize];
    executor.output.read_exact(&mut output).unwrap();
    assert!(output.ends_with([7_i64, 8, 9].map(i64::to_le_bytes).as_flattened()));
    assert_eq!(fs::read_dir(&executor.folder).unwrap().count(), 0, "mapped files keep no name");
}

#[test]
fn an_answer_of_a_damaged_kind_fails_the_task() {
    for (answer, kind) in [(2, END_OF_INPUT), (3, PROCEED), (3, 0)] {
        let mut executor = Executor::new(|_| {});
        executor.requests[answer].kind = kind;
        let (_, replies) = executor.run();
        let last = replies.last().unwrap();
        assert!(last.kind == FAILED && reason(last).contains("unexpected answer"), "{replies:?}");
    }
}

#[test]
fn damaged_requests_are_answered_or_refused() {
    let (mut random, mut failures) = (Rng::with_seed(12), 0);
    let rounds = rounds() / 20;
    for _ in 0..rounds {
        let in_description = random.bool();
        let mut executor = Executor::new(|description| {
            if in_description {
                damage(description, &mut random);
            }
        });
        if !in_description {
            executor.damage(&mut random);
        }
        let (ending, replies) = executor.run();
        // The guard around a function would hide the worker's own panics.
        assert!(!replies.iter().any(|reply| reason(reply).contains("panicked")), "{:?}", executor.requests);
        assert!(replies.len() <= 2 * executor.requests.len(), "{:?}", executor.requests);
        failures += u64::from(ending.is_err() || !kinds(&replies).contains(&DONE));
    }
    assert!((rounds / 2..=rounds - rounds / 20).contains(&failures), "{failures} of {rounds} failed");
}

#[test]
fn damaged_messages_and_code_take_no_more_memory_than_their_bytes() {
    let (mut random, mut stream, code) = (Rng::with_seed(13), Vec::new(), code());
    Executor::new(|_| {}).requests.iter().for_each(|request| request.write(&mut stream).unwrap());
    for _ in 0..rounds() {
        let mut bytes = stream.clone();
        damage(&mut bytes, &mut random);
        let mut unread = &bytes[..];
        while let Ok(message) = Message::read(&mut unread) {
            assert!(message.parts.iter().all(|part| part.capacity() <= 2 * bytes.len() + 32));
        }

        let mut bytes = code.clone();
        damage(&mut bytes, &mut random);
        if let Ok(decoded) = Context::decode_bytes::<Code>(&bytes) {
            assert!(Context::new(&decoded).unwrap().bytes().len() <= bytes.len() + code.len());
        }
    }
}
