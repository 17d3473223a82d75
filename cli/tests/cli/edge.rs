//! Jobs that go through an edge node. The command runs with no Spark and no Java.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
    sync::{Arc, atomic::Ordering::SeqCst},
};

use rexpect::{process::WaitStatus, session::spawn_command};

use crate::{
    sandbox::*,
    sshd::{self, Network},
};

const AWKWARD: [&str; 8] = [
    "it's \"$HOME\"",
    "`touch ran`; $(touch ran)",
    "",
    "two\nlines\n",
    "\\0101 \\c %s",
    "* ~ !! é漢",
    "--help",
    " ",
];
const SECRET: &str = "hunter2-of-the-edge";
const UNTIL_TOLD: &str = "echo began; until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.1; done; echo ended";

struct Laptop {
    sandbox: Sandbox,
    network: Arc<Network>,
}

impl Laptop {
    fn new() -> Laptop {
        let sandbox = Sandbox::new();
        let network = sshd::start(&sandbox.path(""));
        let home = sandbox.succeed(&["submit", "/bin/sh", "-c", "printf %s \"$SPARK_HOME\""]);
        let exports = format!("{}export SPARK_HOME='{home}'\n", sshd::profile());
        sandbox.write("home/spark profile", &format!("{exports}echo loaded; [[ a ]] && umask 027\n"));
        fs::create_dir(sandbox.path("bin")).unwrap();
        for tool in ["sh", "ssh"] {
            let found = succeed(sandbox.program("sh").args(["-c", "command -v \"$0\"", tool]));
            std::os::unix::fs::symlink(found.trim(), sandbox.path("bin").join(tool)).unwrap();
        }
        Laptop { sandbox, network }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.env("PATH", self.sandbox.path("bin")).env("SPARKBRIDGE_CACHE", self.sandbox.path("no cache"));
        command.env_remove("SPARK_HOME").env_remove("JAVA_HOME");
        command
    }

    fn submit(&self, arguments: &[&str]) -> Command {
        self.command(&through_node(arguments))
    }

    fn job(&self, arguments: &[&str]) -> String {
        succeed(self.command(&["job"]).args(arguments))
    }

    /// What the node's private folder holds of one kind.
    fn on_node(&self, directory: &str, kind: &str) -> usize {
        let user = succeed(Command::new("id").arg("-u"));
        let root = self.sandbox.path("home").join(directory).join(format!(".sparkbridge-{}", user.trim()));
        assert_eq!(root.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        root.join(kind).read_dir().unwrap().count()
    }
}

fn through_node<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [
        &["submit", "--ssh", "node", "--ssh-config", "ssh_config", "--remote-profile", "~/spark profile"],
        arguments,
    ]
    .concat()
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run runs it"]
fn a_program_and_a_script_run_on_the_nodes_spark() {
    let laptop = Laptop::new();
    let sandbox = &laptop.sandbox;
    fs::create_dir(sandbox.path("home/conf")).unwrap();
    sandbox.write("home/conf/spark-defaults.conf", "spark.my.site node\nspark.my.secret default\n");
    sandbox.write(
        "home/spark profile",
        &(sandbox.read("home/spark profile") + "export SPARK_CONF_DIR=~/conf\n"),
    );
    let secret = format!("spark.my.secret={SECRET}");
    let settings = ["--master", "local[1]", "--conf", &secret];

    // The command is a sparkbridge program itself.
    sandbox.write("trips.csv", "miles\n3\n4\n");
    let property = |name| format!("reflect('java.lang.System', 'getProperty', 'spark.my.{name}')");
    let query = format!("select sum(miles), {}, {} from trips", property("site"), property("secret"));
    let program =
        ["--ship", "trips.csv", PROGRAM, "sql", "--format", "csv", "-t", "trips=trips.csv", "-e", &query];
    assert_has(&succeed(laptop.submit(&settings).args(program)), &[&format!("\n7,node,{SECRET}\n")]);

    sandbox.write("helper.py", "FACTOR = 6\n");
    sandbox.write("rate.txt", "7");
    sandbox.write(
        "the script.py",
        r#"
import json, os, sys, helper
from pyspark import SparkContext, SparkFiles
secret = SparkContext().getConf().get("spark.my.secret")
seen = [sys.argv[1:], helper.FACTOR * int(open(SparkFiles.get("rate.txt")).read()), secret]
json.dump(seen, open(os.environ["SPARKBRIDGE_RESULTS"] + "/seen.json", "w"))
raise ValueError("the ledger is unbalanced")
"#,
    );
    let script = ["--detach", "--py-files", "helper.py", "--files", "rate.txt", "the script.py", "first"];
    let id = succeed(laptop.submit(&settings).args(script).args(AWKWARD));
    sandbox.fail(
        &["job", "wait", id.trim()],
        1,
        &["the script.py\", line", "ValueError: the ledger is unbalanced"],
    );
    let seen = sandbox.read(&format!("state/sparkbridge/jobs/{}/results/seen.json", id.trim()));
    let arguments = [&["first"], &AWKWARD[..]].concat();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&seen).unwrap(),
        serde_json::json!([arguments, 42, SECRET])
    );
    assert_eq!(laptop.on_node("", "jobs"), 0);
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run runs it"]
fn files_cross_once_for_each_content_and_text_stays_text() {
    const SIZE: usize = 2_000_000;
    let laptop = Laptop::new();
    let (sandbox, network) = (&laptop.sandbox, &laptop.network);
    // Here the node's `sh` is bash, as on Red Hat's systems.
    sandbox.write("home/.bashrc", "mkdir -p ~/bin; ln -sf \"$BASH\" ~/bin/sh; PATH=~/bin:$PATH\n");
    let directory = "it's a $(place)";
    let run = |shipped: &str, script: &str| {
        let before = network.uploaded.load(SeqCst);
        let mut submit =
            laptop.submit(&["--remote-dir", directory, "--ship", shipped, "/bin/sh", "-c", script, "sh"]);
        (succeed(submit.args(AWKWARD)), network.uploaded.load(SeqCst) - before > SIZE)
    };
    fs::create_dir_all(sandbox.path("data/in")).unwrap();
    sandbox.write("data/in/model", &"a".repeat(SIZE));
    // An upload that is cut off is sent again.
    network.cut_at.store(SIZE / 2, SeqCst);
    let echoed = AWKWARD.map(|word| format!("<{word}>")).concat();
    assert_eq!(
        run("./data/in", "printf '<%s>' \"$@\"; wc -c <data/in/model; umask"),
        (format!("{echoed}{SIZE}\n0027\n"), true)
    );
    assert_eq!(network.connections.load(SeqCst), 2);

    // The same content under another name. What the job changes is kept, and is not what later jobs get.
    fs::rename(sandbox.path("data/in"), sandbox.path("renamed")).unwrap();
    let (folder, copied) = run("renamed", "echo b >renamed/model; pwd");
    assert!(!copied && folder.contains(&format!("/home/{directory}/")));
    assert_eq!(fs::read_to_string(format!("{}/renamed/model", folder.trim())).unwrap(), "b\n");
    assert_eq!(run("renamed", "head -c 1 renamed/model"), ("a".to_owned(), false));
    sandbox.write("renamed/model", &"c".repeat(SIZE));
    assert_eq!(run("renamed", "head -c 1 renamed/model"), ("c".to_owned(), true));
    assert_eq!((laptop.on_node(directory, "store"), laptop.on_node(directory, "jobs")), (3, 0));
    assert_eq!(sandbox.path("home").join(directory).read_dir().unwrap().count(), 2);
    assert_eq!(network.connections.load(SeqCst), 5);

    sandbox.write("strangers", "");
    for (arguments, cause) in [
        (&["--master", "yarn", "--deploy-mode", "cluster"][..], "/bin/true cannot run in cluster mode"),
        (&["--deploy-mode", "cluster", "--ship", "renamed"], "use `--files`"),
        (&["--deploy-mode", "cluster", "file:/opt/load.jar"], "only a Rust program"),
        (&["--discovery-path", "//home/ada"], "cannot be followed through an edge node"),
        (&["--ship", "absent"], "cannot ship absent"),
        (&["--jars", "absent.jar"], "cannot ship absent.jar"),
        (&["--ship", "renamed", "--ship", "renamed/model"], "two shipped files"),
        (&["--spark-home", "/nowhere"], "/nowhere does not hold Spark"),
        (&["--spark-version", "2.4"], "does not hold Spark 2.4"),
        (&["--remote-dir", "/dev/null/x"], "cannot prepare the working directory on node"),
        (&["--ssh-option", "UserKnownHostsFile=strangers"], "Host key verification failed"),
    ] {
        sandbox.fail(&through_node(&[arguments, &["/bin/true"]].concat()), 1, &[cause]);
    }
    sandbox.fail(&["submit", "--ssh=-V", "/bin/true"], 1, &["no destination"]);
    assert_eq!(
        (sandbox.path("state/sparkbridge/jobs").read_dir().unwrap().count(), laptop.on_node("", "jobs")),
        (0, 0)
    );
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run runs it"]
fn a_dropped_connection_loses_no_job_and_no_output() {
    let laptop = Laptop::new();
    let (sandbox, network) = (&laptop.sandbox, &laptop.network);
    let script = format!(
        "{UNTIL_TOLD}; seq 50000; pwd >\"$SPARKBRIDGE_RESULTS/where\"; echo 'Error: late' >&2; exit 7"
    );
    let mut submit =
        laptop.submit(&["--name", "slow", "--conf", "spark.my.key=kept-off-lines", "/bin/sh", "-c", &script]);
    let mut waiting = submit.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut output, mut printed) = (BufReader::new(waiting.stdout.take().unwrap()), String::new());
    output.read_line(&mut printed).unwrap();
    let listed = laptop.job(&["list"]);
    let (id, rest) = listed.split_once('\t').unwrap();
    assert_eq!((rest, laptop.job(&["logs", id]).as_str()), ("running\tslow\tnode\n", "began\n"));
    sandbox.fail(&["job", "clean", id], 1, &["still running"]);
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let others = processes.filter(|process| !process.ends_with(waiting.id().to_string()));
    let lines: Vec<_> = others.flat_map(|process| fs::read(process.join("cmdline"))).flatten().collect();
    let lines = String::from_utf8_lossy(&lines);
    assert!(lines.contains("seq 50000") && !lines.contains("kept-off-lines"));

    network.refusals.store(usize::MAX, SeqCst);
    network.cut();
    assert!(comes_true(|| network.refusals.load(SeqCst) < usize::MAX));
    sandbox.fail(&["job", "status", id], 1, &["cannot reach node with ssh"]);
    assert_eq!(laptop.job(&["list"]), format!("{id}\tunknown\tslow\tnode\n"));
    sandbox.write("home/go", "");
    network.refusals.store(0, SeqCst);

    output.read_to_string(&mut printed).unwrap();
    let numbers: String = (1..=50000).map(|number| format!("{number}\n")).collect();
    assert!(printed == format!("began\nended\n{numbers}"));
    let ending = waiting.wait_with_output().unwrap();
    assert_eq!(ending.status.code(), Some(7));
    assert_has(&String::from_utf8_lossy(&ending.stderr), &["status 7\nError: late"]);

    // It has all come back, so the node is no longer needed.
    network.refusals.store(usize::MAX, SeqCst);
    assert_eq!(laptop.job(&["status", id]), "failed (7)\n");
    assert!(sandbox.read(&format!("state/sparkbridge/jobs/{id}/results/where")).ends_with("/home\n"));
    laptop.job(&["clean", id]);
    assert_eq!((laptop.job(&["list"]).as_str(), laptop.on_node("", "jobs")), ("", 0));
}

#[test]
#[ignore = "needs OpenSSH's server; .ci/run runs it"]
fn ctrl_c_offers_to_detach_or_cancel() {
    let laptop = Laptop::new();
    let at_terminal = |mut command: Command, awaited: &str, answers: &[&str]| {
        command.stdin(Stdio::inherit());
        let mut terminal = spawn_command(command, Some(120_000)).unwrap();
        terminal.exp_string(awaited).unwrap();
        for answer in answers {
            terminal.send_control('c').unwrap();
            terminal.exp_string("[d]etach, [c]ancel it, or [w]ait?").unwrap();
            terminal.send_line(answer).unwrap();
            // The answer must be read first: Ctrl-C empties the terminal's input.
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        let last_words = terminal.exp_eof().unwrap();
        assert!(matches!(terminal.process_mut().wait().unwrap(), WaitStatus::Exited(_, 130)), "{last_words}");
        last_words
    };
    let submit = || laptop.submit(&["/bin/sh", "-c", UNTIL_TOLD]);
    assert_has(&at_terminal(submit(), "began", &["w", "c"]), &["Cancelling"]);
    assert_eq!(laptop.network.connections.load(SeqCst), 1);
    let advice = at_terminal(submit(), "began", &["d"]);
    let id = advice.split_once("sparkbridge job wait ").unwrap().1.trim();
    assert_has(&laptop.job(&["list"]), &["\tcancelled\t", &format!("{id}\trunning\t")]);

    let other = succeed(&mut laptop.submit(&["--detach", "/bin/sh", "-c", UNTIL_TOLD]));
    laptop.job(&["cancel", other.trim()]);
    assert_eq!(laptop.job(&["status", other.trim()]), "cancelled\n");
    laptop.sandbox.fail(
        &through_node(&["/bin/sh", "-c", "kill -9 0"]),
        1,
        &["before it could leave a status"],
    );
    laptop.sandbox.fail(&["job", "wait", id, "--timeout", "100ms"], 1, &["still running"]);
    laptop.sandbox.write("home/go", "");
    assert_eq!(laptop.job(&["logs", "--follow", id]), "began\nended\n");
    laptop.job(&["wait", id]);
    assert_eq!(laptop.on_node("", "jobs"), 0);
}
