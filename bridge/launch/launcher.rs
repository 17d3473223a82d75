//! Asks Spark's own script and launcher for the environment and command line that spark-submit would use.

use std::{collections::BTreeMap, path, process::Command};

use super::{Request, child, distribution::Distribution, java::Java, options::JvmCommand};
use crate::error::{Error, Result};

/// The settings that the launcher turns into JVM options. Others may be secrets, and stay off its command line.
pub(super) const JVM_SETTINGS: [&str; 7] = [
    "spark.driver.memory",
    "spark.driver.defaultJavaOptions",
    "spark.driver.extraJavaOptions",
    "spark.driver.defaultExtraClassPath",
    "spark.driver.extraClassPath",
    "spark.driver.extraLibraryPath",
    "spark.submit.deployMode",
];

const SUBMIT_CLASS: &str = "org.apache.spark.deploy.SparkSubmit";

/// Spark's script would source `spark-env.sh` by itself, but skips it if its path has a space.
pub(crate) const LOAD_ENVIRONMENT: &str = r#"
    {
        export SPARK_CONF_DIR="${SPARK_CONF_DIR:-$SPARK_HOME/conf}"
        if [ -z "$SPARK_ENV_LOADED" ] && [ -f "$SPARK_CONF_DIR/spark-env.sh" ]; then
            set -a; SPARK_ENV_LOADED=1; . "$SPARK_CONF_DIR/spark-env.sh"; set +a
        fi
        . "$SPARK_HOME/bin/load-spark-env.sh"
    } >&2
"#;
pub(crate) const PRINT_ENVIRONMENT: &str = "exec /usr/bin/env -0";

pub(super) fn load_environment(spark: &Distribution, request: &Request) -> Result<BTreeMap<String, String>> {
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("{LOAD_ENVIRONMENT}{PRINT_ENVIRONMENT}")]);
    bash.env("SPARK_HOME", &spark.home).envs(request.spyt.iter().flat_map(|spyt| &spyt.variables));
    if let Some(conf_dir) = &request.conf_dir {
        let found = path::absolute(conf_dir).ok().filter(|conf_dir| conf_dir.is_dir());
        let missing = || Error::Launch(format!("the conf directory {} does not exist", conf_dir.display()));
        let found = found.ok_or_else(missing)?;
        // A submitter has loaded this one already, and options that it appends, such as an agent, would double.
        if std::env::var_os("SPARK_CONF_DIR").is_none_or(|loaded| loaded != found) {
            bash.env("SPARK_CONF_DIR", found).env_remove("SPARK_ENV_LOADED");
        }
    }
    let mut environment = parse_environment(&child::run(&mut bash, "load spark-env.sh")?.stdout);
    environment.insert("SPARK_SCALA_VERSION".to_owned(), spark.scala_version.clone());
    Ok(environment)
}

pub(crate) fn parse_environment(listing: &[u8]) -> BTreeMap<String, String> {
    let variables =
        listing.split(|byte| *byte == 0).filter_map(|entry| str::from_utf8(entry).ok()?.split_once('='));
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub(super) fn jvm_command(
    spark: &Distribution,
    java: &Java,
    environment: &BTreeMap<String, String>,
    request: &Request,
) -> Result<JvmCommand> {
    let words = |name| environment.get(name).and_then(|value| shlex::split(value)).unwrap_or_default();
    let class_path: Vec<_> = spark.jars_named("spark-launcher_").chain(&spark.jars).cloned().collect();
    // The master only tells it the deploy mode.
    let settings = request.jvm_config().chain(request.config.get_key_value("spark.master"));
    let mut launcher = java.command();
    launcher.envs(environment).env_remove("SPARK_PRINT_LAUNCH_COMMAND");
    launcher.args(["-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8"]);
    launcher.args(words("SPARK_LAUNCHER_OPTS")).env("LC_ALL", super::options::UTF8_LOCALE);
    launcher.arg("-cp").arg(super::options::join_paths(&class_path));
    launcher.args(["org.apache.spark.launcher.Main", SUBMIT_CLASS]).args(request.arguments_with(settings));
    let output = child::run(&mut launcher, "build the driver's command line")?;

    // Anything before the first NUL is chatter; after it come NUL-terminated words.
    let printed = String::from_utf8_lossy(&output.stdout);
    let command: Vec<_> = printed.split_once("\0\n").map_or("", |(_, command)| command).split('\0').collect();
    let program = command.iter().position(|word| word.ends_with("/bin/java"));
    let (Some(program), Some(class)) = (program, command.iter().position(|word| *word == SUBMIT_CLASS))
    else {
        return Err(Error::Launch(format!("Spark's launcher printed no command: {printed}")));
    };
    if command[class..].contains(&"--usage-error") {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Launch(format!("spark-submit refuses the settings. {}", complaint.trim())));
    }
    let library_path =
        command[..program].iter().find_map(|word| Some(word.split_once("LD_LIBRARY_PATH=")?.1));
    let library_option = library_path.map(|path| format!("-Djava.library.path={path}"));
    let arguments = command[program + 1..class].iter().map(|word| (*word).to_owned());
    Ok(JvmCommand::parse(library_option.into_iter().chain(words("JDK_JAVA_OPTIONS")).chain(arguments)))
}
