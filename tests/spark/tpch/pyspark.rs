//! Runs the benchmark's SQL in a real PySpark, from the same distribution.

use std::{env, fs, path::Path, process::Command};

use serde::Deserialize;

use crate::support::*;

/// Each query's parameters. They are the benchmark's for validation, except where this scale finds no rows.
const PARAMETERS: [&str; 22] = [
    "90",
    "15|BRASS|EUROPE",
    "BUILDING|1995-03-15",
    "1993-07-01",
    "ASIA|1994-01-01",
    "1994-01-01|0.06|24",
    "FRANCE|GERMANY",
    "CANADA|AMERICA|ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY|0.005",
    "MAIL|SHIP|1994-01-01",
    "special|requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9",
    "Brand#13|JUMBO PKG",
    "280",
    "Brand#12|Brand#23|Brand#34|1|10|20",
    "forest|1994-01-01|CANADA",
    "SAUDI ARABIA",
    "13|31|23|29|30|18|17",
];
/// The queries that keep only their first rows, which their SQL leaves to the caller.
const LIMITS: [(i32, u32); 5] = [(2, 100), (3, 10), (10, 20), (18, 100), (21, 100)];

#[derive(Deserialize)]
pub struct Expected {
    pub columns: Vec<String>,
    pub rows: Vec<String>,
}

fn script(number: i32, parameters: &str) -> String {
    let template = tpchgen::q_and_a::queries::query(number).unwrap();
    let mut script = template.replace("day (3)", "day").replace("create view", "create temporary view");
    // From the last, or `:1` would take the start of `:10`.
    for (position, value) in parameters.split('|').collect::<Vec<_>>().into_iter().enumerate().rev() {
        script = script.replace(&format!(":{}", position + 1), value);
    }
    let limit = LIMITS.iter().find(|(limited, _)| *limited == number);
    script
        .replace(":s", "_view")
        .replace(';', &limit.map_or(";".to_owned(), |(_, rows)| format!(" limit {rows};")))
}

pub fn answers(directory: &Path) -> Vec<Expected> {
    let scripts: Vec<_> =
        (1..).zip(PARAMETERS).map(|(number, parameters)| script(number, parameters)).collect();
    fs::write(directory.join("queries.json"), serde_json::to_vec(&scripts).unwrap()).unwrap();
    let home = rows(&sql("select reflect('java.lang.System', 'getenv', 'SPARK_HOME')")).remove(0);
    let libraries = fs::read_dir(Path::new(&home).join("python/lib")).unwrap().map(|zip| zip.unwrap().path());
    let output = Command::new("python3")
        .args(["-c", include_str!("answers.py")])
        .arg(directory)
        .env("PYTHONPATH", env::join_paths(libraries).unwrap())
        .env("SPARK_HOME", home)
        .env("SPARK_LOCAL_IP", "127.0.0.1")
        .env("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .current_dir(directory)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&fs::read(directory.join("answers.json")).unwrap()).unwrap()
}
