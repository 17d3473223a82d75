//! The `sparkbridge` command against `spark-sql -e`, each as a whole process.

use std::{env, path::PathBuf, process::Command, time::Instant};

use crate::{
    Result,
    setup::{Setup, run},
    side::Timing,
};

const QUERY: &str = "select sum(id) as total from range(1000)";
const SETTINGS: [&str; 4] = ["--master", crate::LOCAL, "--conf", "spark.ui.enabled=false"];

pub struct Commands<'a> {
    setup: &'a Setup,
    program: PathBuf,
}

impl Commands<'_> {
    pub fn start(setup: &Setup) -> Result<Commands<'_>> {
        let build = ["build", "--release", "--package", "sparkbridge-cli"];
        run(Command::new(env!("CARGO")).args(build).current_dir(env!("CARGO_MANIFEST_DIR")))?;
        let release = env::current_exe()?.ancestors().nth(2).ok_or("no target directory")?.to_owned();
        let commands = Commands { setup, program: release.join("sparkbridge") };
        run(commands.ours().args(["session", "start", "versus"]).args(SETTINGS))?;
        Ok(commands)
    }

    fn ours(&self) -> Command {
        let mut command = self.setup.command(&self.program);
        command.env("SPARKBRIDGE_SESSIONS", self.setup.root.join("sessions"));
        command
    }

    /// `spark-sql`, then ours from cold, then ours through the warm session.
    pub fn round(&self) -> Result<Vec<Timing>> {
        let mut commands =
            [self.setup.command(self.setup.spark_home.join("bin/spark-sql")), self.ours(), self.ours()];
        commands[0].args(SETTINGS);
        commands[1].args(["sql", "--format", "csv"]).args(SETTINGS);
        commands[2].args(["sql", "--format", "csv", "--session", "versus"]);
        let time = |command: &mut Command| {
            let began = Instant::now();
            let answer = run(command.args(["-e", QUERY]))?.lines().last().unwrap_or_default().to_owned();
            Ok(Timing { seconds: began.elapsed().as_secs_f64(), answer })
        };
        commands.iter_mut().map(time).collect()
    }
}

impl Drop for Commands<'_> {
    fn drop(&mut self) {
        let _ = run(self.ours().args(["session", "stop", "versus"]));
    }
}
