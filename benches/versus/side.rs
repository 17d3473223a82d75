//! One contender's process.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::Result;

pub struct Timing {
    pub seconds: f64,
    pub answer: String,
}

pub struct Side {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Side {
    pub fn start(command: &mut Command) -> Result<Side> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or("no pipe")?);
        Ok(Side { process, replies })
    }

    pub fn run(&mut self, work: &str) -> Result<Timing> {
        writeln!(self.process.stdin.as_mut().ok_or("no pipe")?, "{work}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let (seconds, answer) =
            reply.trim().split_once(' ').ok_or("a side ended; see target/tmp/versus/*.log")?;
        Ok(Timing { seconds: seconds.parse()?, answer: answer.to_owned() })
    }
}

impl Drop for Side {
    /// Closes its input. Its JVM shares its output, so the end of that is the end of both.
    fn drop(&mut self) {
        let _ = self.process.wait();
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
    }
}
