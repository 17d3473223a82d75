//! Rust scripts, and functions loaded into the shell.

use crate::{sandbox::*, shell::Terminal};

const SCRIPT: &str = r#"#!/usr/bin/env -S sparkbridge run
---
[dependencies]
fastrand = "2"
---
let spark = Spark::builder().master("local-cluster[1,1,1024]").connect()?;
let seeded = spark.udf(|id: i64| fastrand::Rng::with_seed(id as u64).i64(..))?;
let drawn: Vec<i64> = spark.range(7..8)?.select([seeded.call(["id"])])?.collect_as()?;
println!("{drawn:?} {:?}", std::env::args().skip(1).collect::<Vec<_>>());
"#;

#[test]
#[ignore = "slow; .ci/slow runs it"]
fn a_script_is_built_once_and_runs_closures_on_executors() {
    let sandbox = Sandbox::new();
    sandbox.write("my script.rs", SCRIPT);
    let expected = format!("[{}] [\"--flag\", \"a b\"]\n", fastrand::Rng::with_seed(7).i64(..));
    assert_eq!(sandbox.succeed(&["run", "--debug", "my script.rs", "--flag", "a b"]), expected);

    sandbox.write("my script.rs", "---\n---\nfn main() {\n    let number: i32 = \"text\";\n}");
    sandbox.fail(&["run", "--debug", "my script.rs"], 1, &["my script.rs:4:", "mismatched types"]);
    sandbox.write("my script.rs", "fn main() { std::process::exit(5) }");
    sandbox.fail(&["run", "--debug", "my script.rs"], 5, &[]);
    let without_cargo =
        sandbox.command(&["run", "--debug", "my script.rs"]).env("PATH", "").status().unwrap();
    assert_eq!(without_cargo.code(), Some(5));
}

#[test]
#[ignore = "slow; .ci/slow runs it"]
fn loading_again_replaces_functions() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, &["sql", "--master", "local[1]"]);
    sandbox.write("functions.rs", "pub fn scale(number: i64) -> i64 { number * 111 }");
    assert_has(&terminal.run(".load functions.rs"), &["Loaded scale."]);
    assert_has(&terminal.run("select scale(2);"), &["222"]);
    sandbox.write("functions.rs", "\npub fn scale(number: i64) -> i64 { numbr }");
    assert_has(&terminal.run(".load functions.rs"), &["functions.rs:2:", "numbr"]);
    sandbox.write("functions.rs", "pub fn scale(number: i64) -> i64 { number * 222 }");
    terminal.run(".load functions.rs");
    assert_has(&terminal.run("select scale(2);"), &["444"]);
}
