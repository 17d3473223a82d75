//! Runs the `everywhere` tests again in child processes, since a process has one session.

use std::{
    env, fs,
    process::{Command, Stdio},
};

use crate::support::{PLACE_VARIABLE, Place};

/// The child is a lone copy of this binary, and its file is replaced as soon as it has started.
fn run_everywhere_tests(place: Place) {
    let directory = tempfile::tempdir().unwrap();
    let program = directory.path().join("lone copy");
    // By another process, so that no thread here can hold the file open for writing while it starts.
    assert!(Command::new("cp").arg(env::current_exe().unwrap()).arg(&program).status().unwrap().success());
    let mut command = Command::new(&program);
    command.arg("everywhere::").env(PLACE_VARIABLE, format!("{place:?}")).current_dir(&directory);
    let child =
        command.env_remove("LD_LIBRARY_PATH").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    fs::remove_file(&program).unwrap();
    fs::write(&program, "rebuilt").unwrap();

    let output = child.wait_with_output().unwrap();
    let (report, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let shorten = |text: &str| {
        text.lines()
            .filter(|line| line.len() < 5000 && !line.starts_with("noise"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(
        output.status.success() && !report.contains(" 0 passed"),
        "{}\n{}\n{}",
        output.status,
        shorten(&report),
        shorten(&errors)
    );
    assert!(!errors.contains("WARNING in native method"), "{}", shorten(&errors));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1, "files appeared in the working directory");
}

#[test]
#[ignore = "slow; .ci/slow runs it, and .ci/run does the same on Spark 3.5"]
fn with_direct_calls() {
    run_everywhere_tests(Place::Direct);
}

#[test]
fn on_a_local_cluster() {
    run_everywhere_tests(Place::Cluster);
}
