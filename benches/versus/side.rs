//! One contender.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// PySpark as it comes.
    Default,
    /// PySpark with its best settings.
    Tuned,
    /// The official Rust client of Spark Connect.
    Connect,
    SparkSql,
    Library,
    /// Tuned PySpark with a jar of Rust functions.
    Jar,
    ColdCommand,
    WarmCommand,
}

pub struct Timing {
    pub seconds: f64,
    pub answer: String,
}

pub trait Side {
    fn run(&mut self, request: &str) -> Result<Timing>;
}

/// A process that runs each request on its standard input, and prints its time and answer.
pub struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Server> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or("no pipe")?);
        Ok(Server { process, replies })
    }
}

impl Side for Server {
    fn run(&mut self, request: &str) -> Result<Timing> {
        writeln!(self.process.stdin.as_mut().ok_or("no pipe")?, "{request}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let (seconds, answer) =
            reply.trim().split_once(' ').ok_or("a side ended; see target/tmp/versus/*.log")?;
        Ok(Timing { seconds: seconds.parse()?, answer: answer.to_owned() })
    }
}

impl Drop for Server {
    /// Closes its input. Its JVM shares its output, so the end of that is the end of both.
    fn drop(&mut self) {
        let _ = self.process.wait();
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
    }
}
