//! Source crates built in each place, and libraries that cannot be loaded.

use std::env;

use sparkbridge::Build;

use super::*;

pub const CASE: Case = Case { name: "packages_are_built_in_each_place_and_leave_nothing", program, check };

const BY_HAND: &str = include_str!("crates/by_hand.rs");

fn check(sandbox: &Sandbox) {
    // The machine's own configuration may name the only registry that it can reach.
    let usual_home = env::var_os("CARGO_HOME").map_or(env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let usual = fs::read_to_string(usual_home.join("config.toml")).unwrap_or_default();
    let home = sandbox.path("cargo home");
    write(home.join("config.toml"), format!("{usual}\n[env.FROM_CONFIG]\nvalue = 'configured'\n"));
    let mut command = sandbox.command("");
    succeed(command.env("CARGO_HOME", &home).env("CARGO_TARGET_DIR", home.join("target")));
    assert_eq!(entries(&home), ["config.toml"]);
}

fn program(_: &str) {
    let spark = cluster(2, 2).connect().unwrap();
    let member = write_workspace();
    let originals = files_under(&path("code"));
    for (build, builds) in [(Build::OnDriver, 1), (Build::Vendored, 2), (Build::Fetched, 2)] {
        write(path("builds"), "");
        let job = spark.job([Package::source(&member).build(build).profile("dev")]).unwrap();
        // Executors must not need the driver's files.
        fs::rename(path("code"), path("hidden")).unwrap();
        let library = job.library("tiny").unwrap();
        let frame = tasks(&spark, 40, 40).apply(&library, "7 configured path git patch").unwrap();
        eventually("each executor has run it", || {
            assert_eq!(frame.count().unwrap(), 40);
            fs::read_to_string(path("builds")).unwrap().lines().count() >= builds
        });
        fs::rename(path("hidden"), path("code")).unwrap();

        let log = fs::read_to_string(path("builds")).unwrap();
        assert_eq!(log.lines().count(), builds, "{log}");
        let written: Vec<_> = log.lines().flat_map(|line| line.split('\t')).map(Path::new).collect();
        let is_private = |directory: &&Path| match build {
            Build::OnDriver => directory.starts_with(path("scratch")),
            _ => directory.to_str().unwrap().contains(".dir/tiny/build/"),
        };
        assert!(written.iter().all(|directory| is_private(directory) && !directory.exists()), "{log}");
        let job_directories = written.iter().flat_map(|directory| directory.ancestors());
        let job_directories: Vec<_> =
            job_directories.filter(|above| above.extension() == Some("dir".as_ref())).collect();
        for directory in &job_directories {
            let vendored = entries(&directory.join("tiny/vendor"));
            assert_eq!(vendored.contains(&"itoa".to_owned()), build == Build::Vendored, "{vendored:?}");
            assert!(
                !files_under(directory)
                    .iter()
                    .any(|file| file.ends_with(".env") || file.ends_with("main.rs"))
            );
        }
        drop((job, library, frame));
        eventually("the job's directories go", || {
            job_directories.iter().all(|directory| !directory.exists())
        });
    }
    assert_eq!(files_under(&path("code")), originals);
    failures(&spark);
    cancelling(&spark);
    unloadable_libraries(&spark);
}

fn write_crate(directory: &str, name: &str, rest_of_manifest: &str, code: &str) -> PathBuf {
    let manifest = format!("[package]\nname = '{name}'\nversion = '1.0.0'\n{rest_of_manifest}");
    write(path(directory).join("Cargo.toml"), manifest);
    write(path(directory).join("src/lib.rs"), code);
    path(directory)
}

/// A member of a program's workspace, with a dependency of each kind.
fn write_workspace() -> PathBuf {
    for name in ["path", "git", "patch"] {
        let code = format!("pub const NAME: &str = {name:?};");
        write_crate(&format!("code/{name}"), &format!("by_{name}"), "edition = '2024'", &code);
    }
    for arguments in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"] {
        succeed(Command::new("git").args(arguments.split(' ')).current_dir(path("code/git")));
    }
    let workspace = format!(
        "edition = '2024'
        [workspace]
        members = ['tiny', 'absent']
        package.edition = '2024'
        dependencies = {{ by_path.path = {:?}, itoa = '1' }}
        [patch.crates-io]
        by_patch.path = '../patch'",
        path("code/path")
    );
    write(write_crate("code/program", "program", &workspace, "").join("src/main.rs"), "fn main() {}");
    let manifest = format!(
        "edition.workspace = true
        [dependencies]
        itoa.workspace = true
        by_path.workspace = true
        by_patch = '1'
        [target.'cfg(unix)'.dependencies]
        by_git.git = 'file://{}'
        [dev-dependencies]
        unneeded.path = '../nowhere'
        [features]
        testing = ['unneeded/more']",
        path("code/git").display().to_string().replace(' ', "%20")
    );
    let name = r#"[itoa::Buffer::new().format(7), env!("FROM_CONFIG"), by_path::NAME, by_git::NAME, by_patch::NAME]"#;
    let code = format!("{BY_HAND} const VERSION: u32 = 1; fn name() -> String {{ {name}.join(\" \") }}");
    let member = write_crate("code/program/tiny", "tiny", &manifest, &code);
    write(member.join(".env"), "secret");
    let log_directories = r#"
        let line = ["CARGO_HOME", "OUT_DIR", "TMPDIR"].map(|name| std::env::var(name).unwrap()).join("\t") + "\n";
        std::io::Write::write_all(&mut log, line.as_bytes()).unwrap();"#;
    let open =
        format!("let mut log = std::fs::File::options().append(true).open({:?}).unwrap();", path("builds"));
    write(member.join("build.rs"), format!("fn main() {{ {open} {log_directories} }}"));
    member
}

fn failures(spark: &Spark) {
    let broken = write_crate("broken-1.0.0", "broken", "edition = '2024'", "fn unused() -> u8 { \"text\" }");
    succeed(Command::new("tar").args(["czf", "broken.crate", "broken-1.0.0"]).current_dir(path("")));
    let message = ["error[E0308]: mismatched types", "src/lib.rs:1:21", "expected `u8`"];
    assert!(matches!(assert_fails(spark.load(Package::source(&broken)), &message), Error::Package(_)));
    let on_executors = Package::source(path("broken.crate")).build(Build::Vendored);
    assert_fails(
        spark.load(on_executors),
        &[&message[..], &["executor", "cannot build the package `broken`"]].concat(),
    );

    assert_fails(spark.load(Package::source(path("cwd"))), &["Cargo.toml"]);
    assert_fails(spark.load(Package::directory(&broken)), &["only a Package::library or Package::source"]);
    assert_fails(spark.job([Package::directory(&broken).profile("dev")]), &["not a Package::source"]);
    write_crate("broken-1.0.0", "broken", "[dependencies]\nlost.path = '../lost'", "");
    assert_fails(spark.load(Package::source(&broken)), &["names ../lost"]);
}

/// Cancelling ends the compiler, and the job's directory goes with what it had built.
fn cancelling(spark: &Spark) {
    let endless = write_crate("endless", "endless", "edition = '2024'", "");
    let note = r#"format!("{}\t{}", std::process::id(), std::env::var("OUT_DIR").unwrap())"#;
    let code = format!(
        "fn main() {{ std::fs::write({:?}, {note}).unwrap(); loop {{ std::thread::park() }} }}",
        path("note")
    );
    write(endless.join("build.rs"), code);
    let job = spark.job([Package::source(endless).build(Build::Fetched)]).unwrap();
    let action = spark.action(move |_| job.library("endless").map(drop)).start();
    eventually("the build starts", || {
        fs::read_to_string(path("note")).is_ok_and(|note| note.ends_with("out"))
    });
    drop(action);
    let note = fs::read_to_string(path("note")).unwrap();
    let (process, output) = note.split_once('\t').unwrap();
    let is_running =
        || fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|state| !state.contains(") Z "));
    eventually("the build is gone", || !is_running() && !Path::new(output).exists());
}

fn unloadable_libraries(spark: &Spark) {
    let library = |version| {
        let rest = format!("const VERSION: u32 = {version}; fn name() -> String {{ \"same\".into() }}");
        rustc("libsame.so", "cdylib", &format!("{BY_HAND} {rest}"))
    };
    assert_fails(spark.load(Package::library(library(99))), &["version 99", "needs version 1"]);
    assert_fails(spark.load(Package::library(rustc("plain.so", "cdylib", ""))), &["`plain`", "export!"]);
    let good = library(1);
    assert_eq!(spark.load(Package::library(&good)).unwrap().name(), "same");
    for (file, needed) in for_other_platforms(&good) {
        assert_fails(
            spark.load(Package::library(file).named("other")),
            &["executor", needed, "Build::Vendored"],
        );
    }
}
