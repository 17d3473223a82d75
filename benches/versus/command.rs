//! The sides that start a process for each request: the `sparkbridge` command, and `spark-sql`.

use std::{path::PathBuf, process::Command, time::Instant};

use crate::{
    Result,
    rows::LOCAL,
    setup::{Setup, run},
    side::{Kind, Side, Timing},
};

const SETTINGS: [&str; 4] = ["--master", LOCAL, "--conf", "spark.ui.enabled=false"];

pub struct WholeProcess<'a> {
    setup: &'a Setup,
    kind: Kind,
    program: PathBuf,
}

impl WholeProcess<'_> {
    pub fn start(setup: &Setup, kind: Kind) -> Result<WholeProcess<'_>> {
        let program = if kind == Kind::SparkSql {
            setup.spark_home.join("bin/spark-sql")
        } else {
            setup.our_command()?
        };
        let side = WholeProcess { setup, kind, program };
        if kind == Kind::WarmCommand {
            run(side.command().args(["session", "start", "versus", "--driver-memory", "8g"]).args(SETTINGS))?;
        }
        Ok(side)
    }

    fn command(&self) -> Command {
        let mut command = self.setup.command(&self.program);
        command.env("SPARKBRIDGE_SESSIONS", self.setup.root.join("sessions"));
        command
    }
}

impl Side for WholeProcess<'_> {
    fn run(&mut self, request: &str) -> Result<Timing> {
        let (work, query) = request.split_once(' ').ok_or("no query")?;
        let mut command = self.command();
        match self.kind {
            Kind::SparkSql => command.args(SETTINGS),
            Kind::ColdCommand => command.arg("sql").args(SETTINGS),
            _ => command.args(["sql", "--session", "versus"]),
        };
        if let Some(format) = work.strip_prefix("export_") {
            command.args(["--output", &format!("export.{format}")]);
        } else if self.kind != Kind::SparkSql {
            command.args(["--format", "csv"]);
        }
        let began = Instant::now();
        let answer = run(command.args(["-e", query]))?.lines().last().unwrap_or_default().to_owned();
        Ok(Timing { seconds: began.elapsed().as_secs_f64(), answer })
    }
}

impl Drop for WholeProcess<'_> {
    fn drop(&mut self) {
        if self.kind == Kind::WarmCommand {
            let _ = run(self.command().args(["session", "stop", "versus"]));
        }
    }
}
