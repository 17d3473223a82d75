//! Installs PySpark and generates the data, once, under Cargo's target directory.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
};

use sparkbridge::DEFAULT_SPARK_VERSION;

use crate::{Result, side::Side};

pub struct Setup {
    pub root: PathBuf,
    /// Both sides run the Spark that pip installed.
    pub spark_home: PathBuf,
}

pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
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
        Ok(Setup { root, spark_home: spark_home.into() })
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("SPARK_HOME", &self.spark_home).env("PYSPARK_PYTHON", self.root.join("venv/bin/python"));
        command.env("SPARK_LOCAL_IP", "127.0.0.1").env("SPARK_SCALA_VERSION", "2.13").current_dir(&self.root);
        command
    }

    /// Side 0 is default PySpark, 1 is tuned PySpark, 2 is sparkbridge, and 3 is tuned PySpark with its jar.
    pub fn start(&self, side: usize, master: &str) -> Result<Side> {
        let name = ["default", "tuned", "--serve", "jar"][side];
        let mut command =
            self.command(if side == 2 { env::current_exe()? } else { self.root.join("venv/bin/python") });
        if side != 2 {
            command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/versus/peer.py"));
        }
        command.args([name, master]).arg(self.root.join("lineitem"));
        Side::start(command.stderr(File::create(self.root.join(format!("side-{side}.log")))?))
    }
}
