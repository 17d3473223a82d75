//! One ssh connection, with `node.sh` at its far end.
//!
//! Requests travel on ssh's input. The login shell sees only [`BOOT`], so nothing of the user's is on a command
//! line or is read by a shell of unknown syntax.

use std::{
    fmt::Write as _,
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, BufRead, BufReader, Read, Seek, Write},
    path::PathBuf,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use serde::{Deserialize, Serialize};

const BOOT: &str = r#"sh -c 'IFS= read -r script && eval "$(printf %b "$script")"'"#;
const PIECE_BYTES: u64 = 64 << 10;

/// They follow the user's options, and ssh takes the first value that it meets.
const DEFAULT_OPTIONS: [&str; 4] =
    ["ConnectTimeout=30", "ServerAliveInterval=15", "RemoteCommand=none", "ClearAllForwardings=yes"];

/// How ssh reaches a node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Route {
    pub destination: String,
    pub arguments: Vec<String>,
    /// Where relative paths among the arguments start.
    pub origin: PathBuf,
}

pub(super) enum Fault {
    /// The connection has ended, with these words from ssh.
    Dropped(String),
    /// The request failed on the node, with these errors.
    Refused(String),
    /// A file on this machine failed.
    Local(io::Error),
}

#[derive(Debug)]
pub(super) struct Shell {
    ssh: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    complaints: File,
    token: String,
}

impl Shell {
    pub fn open(route: &Route) -> Result<Shell, Fault> {
        // ssh stays in the terminal's foreground, where it can ask for a password, but outlives Ctrl-C.
        let mut ssh = Command::new("sh");
        ssh.args(["-c", r#"trap '' INT; exec ssh "$@""#, "sparkbridge"]).args(&route.arguments);
        ssh.args(DEFAULT_OPTIONS.map(|option| format!("-o{option}")));
        ssh.args(["-T", "--", &route.destination, BOOT]);
        if route.origin.is_dir() {
            ssh.current_dir(&route.origin);
        }
        Shell::start(ssh)
    }

    fn start(mut command: Command) -> Result<Shell, Fault> {
        let mut spawn = || {
            let complaints = tempfile::tempfile()?;
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
            let mut ssh = command.spawn()?;
            let (requests, replies) =
                ssh.stdin.take().zip(ssh.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            let token = format!("{:016x}", RandomState::new().hash_one(ssh.id()));
            Ok(Shell { ssh, requests, replies: BufReader::new(replies), complaints, token })
        };
        let mut shell = spawn().map_err(Fault::Local)?;
        let script = one_line(&format!("token={}\n{}", shell.token, include_str!("node.sh")));
        shell.exchange(&script, None, &mut io::sink()).map(|()| shell)
    }

    /// Runs a script, which must read all of `input`. After any fault but a refusal the shell is of no more use.
    pub fn run(&mut self, script: &str, input: Option<&File>, output: &mut dyn Write) -> Result<(), Fault> {
        self.exchange(&format!("{} {}", self.token, one_line(script)), input, output)
    }

    fn exchange(&mut self, line: &str, input: Option<&File>, output: &mut dyn Write) -> Result<(), Fault> {
        let mut send = || {
            self.requests.write_all(line.as_bytes())?;
            input.map_or(Ok(0), |mut file| {
                file.rewind().and_then(|()| io::copy(&mut file, &mut self.requests))
            })
        };
        send().map_err(|_| self.dropped())?;
        let (status, mut errors) = (self.receive(output)?, Vec::new());
        self.receive(&mut errors)?;
        match status.trim() {
            "0" => Ok(()),
            _ => Err(Fault::Refused(String::from_utf8_lossy(&errors).trim().to_owned())),
        }
    }

    /// Copies all that precedes the newline before the token, and returns the rest of the token's line.
    fn receive(&mut self, output: &mut dyn Write) -> Result<String, Fault> {
        let (mut piece, mut owes_newline) = (Vec::new(), false);
        loop {
            piece.clear();
            let read = self.replies.by_ref().take(PIECE_BYTES).read_until(b'\n', &mut piece);
            let ends_line = piece.pop_if(|byte| *byte == b'\n').is_some();
            // A piece that was cut short may be part of the token.
            if !ends_line && !read.is_ok_and(|count| count as u64 == PIECE_BYTES) {
                return Err(self.dropped());
            }
            if let Some(rest) = piece.strip_prefix(self.token.as_bytes()) {
                return Ok(String::from_utf8_lossy(rest).into_owned());
            }
            let newline = &b"\n"[..usize::from(owes_newline)];
            output.write_all(newline).and_then(|()| output.write_all(&piece)).map_err(Fault::Local)?;
            owes_newline = ends_line;
        }
    }

    fn dropped(&mut self) -> Fault {
        // ssh closes its output before it says why.
        for _ in 0..50 {
            if let Ok(None) = self.ssh.try_wait() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
        let mut printed = Vec::new();
        let _ = self.complaints.rewind().and_then(|()| self.complaints.read_to_end(&mut printed));
        let printed = String::from_utf8_lossy(&printed).trim().replace('\r', "");
        Fault::Dropped(if printed.is_empty() { "the connection ended".to_owned() } else { printed })
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.ssh.kill().and_then(|()| self.ssh.wait());
    }
}

/// One word for a POSIX shell.
pub(super) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A line of ASCII that `printf %b` turns back into the script.
fn one_line(script: &str) -> String {
    let escaped = script.bytes().fold(String::new(), |mut line, byte| {
        let _ = match byte {
            b' '..=b'~' if byte != b'\\' => write!(line, "{}", byte as char),
            _ => write!(line, "\\0{byte:03o}"),
        };
        line
    });
    escaped + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn local_shell() -> Shell {
        let mut login = Command::new("sh");
        login.args(["-c", &format!("printf 'Welcome'; {BOOT}")]);
        Shell::start(login).ok().unwrap()
    }

    #[test]
    fn any_text_stays_text() {
        let (mut shell, mut random) = (local_shell(), fastrand::Rng::with_seed(7));
        let alphabet: Vec<_> =
            "'\"\\$`!*?~#%&;|<>(){}[] \t\r\n\u{1}\u{7f}\u{81}\u{88}0c7é漢-=".chars().collect();
        for _ in 0..200 {
            let text: String = (0..random.usize(..40)).map(|_| random.choice(&alphabet).unwrap()).collect();
            let mut echoed = Vec::new();
            assert!(shell.run(&format!("printf %s {}", quote(&text)), None, &mut echoed).is_ok());
            assert_eq!(String::from_utf8_lossy(&echoed), text);
        }
    }

    #[test]
    fn any_bytes_cross_and_a_failed_upload_is_not_run() {
        let (mut shell, mut random) = (local_shell(), fastrand::Rng::with_seed(7));
        let folder = tempfile::tempdir().unwrap();
        let stored = quote(folder.path().join("stored").to_str().unwrap());
        let piece = PIECE_BYTES as usize;
        for (size, lowest) in [(0, 0), (300_000, 0), (piece - 1, 11), (piece, 11), (piece * 2 + 1, 11)] {
            let bytes: Vec<_> = (0..size).map(|_| random.u8(lowest..)).collect();
            let (mut file, mut echoed) = (tempfile::tempfile().unwrap(), Vec::new());
            file.write_all(&bytes).unwrap();
            let failed = shell.run(&format!("store {stored}/absent/file {size}"), Some(&file), &mut echoed);
            assert!(matches!(failed, Err(Fault::Refused(errors)) if errors.contains("absent/file")));
            assert!(
                shell.run(&format!("store {stored} {size}; cat {stored}"), Some(&file), &mut echoed).is_ok()
            );
            assert!(echoed == bytes, "{size}");
        }
    }
}
