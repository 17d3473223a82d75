//! The command line.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand};

use crate::{engine::Parameter, render::Format, settings::Settings};

/// Apache Spark from the command line: SQL, a shell, Rust scripts and jobs. With no command it is `sql`.
#[derive(Parser)]
#[command(name = "sparkbridge", version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub sql: Sql,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs SQL from -e, -f or standard input, or opens a shell
    Sql(Sql),
    /// Builds and runs a single-file Rust script
    Run(Run),
    /// Keeps sessions warm, for `sql --session`
    #[command(subcommand)]
    Session(Session),
    /// Submits a jar, a PySpark script or a sparkbridge program as an application of its own
    Submit(Submit),
    /// Looks after submitted applications
    #[command(subcommand)]
    Job(Job),
    /// Installs Spark and fills the caches
    Install(Install),
    /// Checks Java, Spark, the metastore and the executors
    Doctor(Settings),
    /// Prints a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Sql {
    /// Statements to run, separated by semicolons
    #[arg(short, long = "execute", value_name = "SQL", allow_hyphen_values = true)]
    pub execute: Vec<String>,
    /// A file of statements to run, before those of -e; - is standard input
    #[arg(short = 'f', long = "file", value_name = "FILE")]
    pub scripts: Vec<PathBuf>,
    /// The form of results [default: by the extension of --output, or else table]
    #[arg(long)]
    pub format: Option<Format>,
    /// Writes the result to one file, which appears only once it is complete
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// A value for :NAME. It is text unless TYPE is int, long, double, decimal, boolean or date
    #[arg(short, long = "param", value_name = "NAME[:TYPE]=VALUE")]
    pub parameters: Vec<Parameter>,
    /// Names a CSV, JSON, Parquet or ORC file or directory; add ?OPTION=VALUE&... for the reader's options
    #[arg(short, long = "table", value_name = "NAME=PATH", value_parser = assignment)]
    pub tables: Vec<(String, String)>,
    /// Registers the functions that a Rust file exports
    #[arg(long, value_name = "FILE.rs")]
    pub load: Vec<PathBuf>,
    /// Uses a warm session
    #[arg(short, long, value_name = "NAME")]
    pub session: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Args)]
pub struct Run {
    /// Builds without optimisation, which is quicker the first time
    #[arg(long)]
    pub debug: bool,
    /// The script, and then its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT.rs [ARGS]")]
    pub command: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum Session {
    /// Starts a session in the background
    Start {
        #[arg(id = "session", value_name = "NAME")]
        name: String,
        /// Ends the session after this long without a query
        #[arg(long, default_value = "1h", value_parser = humantime::parse_duration)]
        idle_timeout: Duration,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Lists the running sessions
    List,
    /// Ends a session
    Stop {
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        /// Ends every session
        #[arg(long, conflicts_with = "name")]
        all: bool,
    },
    /// The background process. Its settings come on standard input
    #[command(hide = true)]
    Serve { name: String },
}

#[derive(Args)]
pub struct Submit {
    /// The class whose main runs, if the jar does not name it
    #[arg(long)]
    pub class: Option<String>,
    /// Python files that the script imports
    #[arg(long, value_delimiter = ',', value_name = "FILES")]
    pub py_files: Vec<PathBuf>,
    /// Prints the job's id and returns, instead of showing its output and waiting
    #[arg(short, long)]
    pub detach: bool,
    /// Keeps the job's record, output and results until `job clean`
    #[arg(long)]
    pub keep: bool,
    #[command(flatten)]
    pub ssh: Ssh,
    #[command(flatten)]
    pub settings: Settings,
    /// A .jar, a .py or an executable, and then its arguments
    #[arg(required = true, help_heading = None, trailing_var_arg = true, value_name = "APPLICATION [ARGS]")]
    pub command: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Edge node", about = None, long_about = None)]
pub struct Ssh {
    /// Copies the application to this machine and runs it there
    #[arg(long = "ssh", id = "ssh", value_name = "USER@HOST")]
    pub destination: Option<String>,
    /// An option as `ssh -o` takes it, such as Port=2222 or ProxyJump=gateway
    #[arg(long, requires = "ssh", value_name = "KEY=VALUE")]
    pub ssh_option: Vec<String>,
    /// The file to use instead of ~/.ssh/config
    #[arg(long, requires = "ssh", value_name = "FILE")]
    pub ssh_config: Option<String>,
    /// A bash script there that sets the environment, such as SPARK_HOME
    #[arg(long, requires = "ssh", value_name = "FILE")]
    pub remote_profile: Option<PathBuf>,
    /// The working directory there [default: the home directory]
    #[arg(long, requires = "ssh", value_name = "DIR")]
    pub remote_dir: Option<PathBuf>,
    /// A file or directory to copy; the job runs in a new folder that has it at the same relative path
    #[arg(long, requires = "ssh", value_name = "PATH")]
    pub ship: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Job {
    /// Lists the jobs on record
    List,
    /// Prints a job's status
    Status { id: String },
    /// Prints a job's standard output and standard error
    Logs {
        id: String,
        /// Goes on until the job ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Waits for a job, and exits with its status
    Wait {
        id: String,
        /// Gives up after this long, such as 10m, and leaves the job running
        #[arg(long, value_parser = humantime::parse_duration)]
        timeout: Option<Duration>,
    },
    /// Ends a job
    Cancel { id: String },
    /// Deletes the record, output and results of a job that has ended
    Clean {
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Every job that has ended
        #[arg(long, conflicts_with = "id")]
        all: bool,
    },
}

#[derive(Args)]
pub struct Install {
    /// Leaves out building the library for `run` and `.load`
    #[arg(long)]
    pub no_rust: bool,
    #[command(flatten)]
    pub settings: Settings,
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or_else(|| "expected NAME=VALUE".to_owned())
}

#[test]
fn no_two_options_clash() {
    <Arguments as clap::CommandFactory>::command().debug_assert();
}
