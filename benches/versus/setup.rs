//! Installs PySpark, generates TPC-H `lineitem` and builds the sides, under Cargo's target directory.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use sparkbridge::DEFAULT_SPARK_VERSION;

use crate::Result;

pub struct Setup {
    pub root: PathBuf,
    /// All sides run the Spark that pip installed.
    pub spark_home: PathBuf,
}

pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

pub fn here() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/versus"))
}

fn cargo_build() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release"]).current_dir(here());
    cargo
}

impl Setup {
    pub fn install() -> Result<Setup> {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("versus");
        let (python, ready) =
            (root.join("venv/bin/python"), root.join(format!("ready-{DEFAULT_SPARK_VERSION}")));
        if !ready.exists() {
            eprintln!("installing PySpark and generating TPC-H lineitem in {}", root.display());
            run(Command::new("python3").args(["-m", "venv"]).arg(root.join("venv")))?;
            let pyspark = format!("pyspark[sql]=={DEFAULT_SPARK_VERSION}");
            run(Command::new(&python).args(["-m", "pip", "install", &pyspark, "tpchgen-cli==4.0.0"]))?;
            let mut generate = Command::new(root.join("venv/bin/tpchgen-cli"));
            run(generate
                .args(["parquet", "-s", "1", "--tables", "lineitem", "--parts", "4", "--output-dir"])
                .arg(&root))?;
            fs::write(&ready, "")?;
        }
        let spark_home =
            run(Command::new(python).args(["-c", "import pyspark; print(pyspark.__path__[0])"]))?;
        let setup = Setup { root, spark_home: spark_home.into() };
        setup.compile_floor().map(|()| setup)
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("SPARK_HOME", &self.spark_home).env("PYSPARK_PYTHON", self.python());
        command.env("SPARK_LOCAL_IP", "127.0.0.1").env("SPARK_SCALA_VERSION", "2.13").current_dir(&self.root);
        command
    }

    pub fn python(&self) -> PathBuf {
        self.root.join("venv/bin/python")
    }

    pub fn our_command(&self) -> Result<PathBuf> {
        run(cargo_build().args(["--package", "sparkbridge-cli"]))?;
        Ok(Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release/sparkbridge"))
    }

    /// Its build needs `protoc`.
    pub fn connect_client(&self) -> Result<PathBuf> {
        let target = self.root.join("connect");
        run(cargo_build().current_dir(here().join("connect")).arg("--target-dir").arg(&target))?;
        Ok(target.join("release/connect-peer"))
    }

    fn compile_floor(&self) -> Result<()> {
        let mut scalac = self.command("java");
        scalac.arg("-cp").arg(self.spark_home.join("jars/*")).args(["scala.tools.nsc.Main", "-usejavacp"]);
        run(scalac.args(["-d", "floor.jar"]).arg(here().join("Floor.scala"))).map(drop)
    }
}
