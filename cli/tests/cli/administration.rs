//! Jobs, checks, and sessions that end by themselves.

use crate::sandbox::*;

#[test]
fn jobs_are_submitted_and_looked_after() {
    let sandbox = Sandbox::new();
    // The command is a sparkbridge program itself.
    let query = "select reflect('java.lang.System', 'getProperty', 'spark.my.key') as seen";
    let inner = [PROGRAM, "sql", "--format", "csv", "-e", query];
    let printed = sandbox
        .succeed(&[&["submit", "--master", "local[1]", "--conf", "spark.my.key=a=b"], &inner[..]].concat());
    assert_eq!(printed, "seen\na=b\n");
    sandbox.fail(
        &["submit", "/bin/sh", "-c", "echo 'Error: no luck' >&2; exit 7"],
        7,
        &["status 7\nError: no luck"],
    );

    let id =
        sandbox.succeed(&["submit", "--detach", "--name", "slow", "/bin/sh", "-c", "echo began; sleep 1000"]);
    let id = id.trim();
    assert!(comes_true(|| sandbox.succeed(&["job", "logs", id]) == "began\n"));
    assert_has(
        &sandbox.succeed(&["job", "list"]),
        &["\tfailed (7)\tsh\n", &format!("{id}\trunning\tslow\n")],
    );
    sandbox.fail(&["job", "wait", id, "--timeout", "100ms"], 1, &["still running"]);
    sandbox.succeed(&["job", "cancel", id]);
    assert_eq!(sandbox.succeed(&["job", "status", id]), "cancelled\n");
    sandbox.succeed(&["job", "clean", "--all"]);
    assert_eq!(sandbox.succeed(&["job", "list"]), "");
}

#[test]
fn the_doctor_names_each_failure_and_its_fix() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&["install", "--no-rust"]);
    let no_java = sandbox.command(&["doctor"]).env("JAVA_HOME", sandbox.path("none")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&no_java.stdout), &["FAIL  Java and Spark", "JAVA_HOME", "Fix: "]);

    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let report = sandbox.fail(
        &["doctor", "--master", "local[1]", "--metastore", &format!("thrift://{closed_port}")],
        1,
        &[],
    );
    assert_has(
        &report,
        &["ok    session: Spark ", "FAIL  metastore", &closed_port.to_string(), "ok    executors"],
    );
    assert_has(&sandbox.succeed(&["completions", "bash"]), &["--warehouse"]);
}

#[test]
fn an_idle_session_ends_and_a_failed_start_says_why() {
    let sandbox = Sandbox::new();
    sandbox.fail(&["session", "start", "bad", "--spark-home", "nowhere"], 1, &["nowhere"]);
    sandbox.fail(&["session", "start", "../up"], 1, &["letters, digits"]);
    sandbox.succeed(&["session", "start", "brief", "--idle-timeout", "1s", "--master", "local[1]"]);
    assert!(comes_true(|| sandbox.succeed(&["session", "list"]).is_empty()));
    assert!(!sandbox.path("state/sparkbridge/sessions/brief.socket").exists());
}
