//! Packages and their directories.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{self, Command},
    thread,
};

use sparkbridge::Job;
use tempfile::TempDir;

use crate::support::*;

fn texts<const N: usize>(values: [(&str, String); N]) -> [RecordBatch; 1] {
    [batch(values.map(|(name, value)| (name, array(StringArray::from(vec![value])))))]
}

fn eight_tasks(job: &Job) -> DataFrame {
    sql("select * from range(0, 8, 1, 8)").in_job(job)
}

/// Each task's view of `model.bin` and its neighbours, and its directory.
fn read_model(job: &Job) -> DataFrame {
    let frame = eight_tasks(job).dapply("seen string, dir string", |_| {
        let directory = Task::current()?.job_dir()?;
        let seen = format!(
            "{} of {}",
            fs::read_to_string(directory.join("model.bin"))?,
            fs::read_dir(&directory)?.count()
        );
        Ok(texts([("seen", seen), ("dir", directory.display().to_string())]))
    });
    frame.unwrap()
}

fn distinct(frame: &DataFrame, column: &str) -> Vec<String> {
    rows(&over(frame, &format!("select distinct {column} from {{}}")))
}

fn model(text: &str) -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.bin");
    fs::write(&path, text).unwrap();
    (directory, path)
}

fn job_with(path: &Path) -> Job {
    spark().job([Package::file(path)]).unwrap()
}

/// The directory, and the bundle and lock beside it.
fn assert_all_go(directories: &[String]) {
    let traces =
        |directory| ["dir", "lock", ""].map(|extension| Path::new(directory).with_extension(extension));
    for path in directories.iter().flat_map(traces) {
        eventually(&format!("{} is gone", path.display()), || !path.exists());
    }
}

#[test]
fn concurrent_jobs_each_read_their_own_files() {
    let ((_first_dir, first), (_second_dir, second)) = (model("one"), model("two"));
    let (first_job, second_job) = (job_with(&first), job_with(&second));
    let cached = read_model(&first_job).cache().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(distinct(&cached, "seen"), ["one of 1"]));
        scope.spawn(|| assert_eq!(distinct(&read_model(&second_job), "seen"), ["two of 1"]));
    });

    fs::write(&first, "edited").unwrap();
    assert_eq!(distinct(&read_model(&job_with(&first)), "seen"), ["edited of 1"]);
    assert_eq!(distinct(&read_model(&first_job), "seen"), ["one of 1"]);
    drop((first_job, second_job));
    assert!(cached.explain().unwrap().contains("InMemoryTableScan"));
    assert_eq!(distinct(&cached, "seen"), ["one of 1"]);
    cached.unpersist().unwrap();
}

#[test]
fn a_job_lasts_as_long_as_a_frame_or_view_uses_it() {
    let (_directory, path) = model("kept");
    read_model(&job_with(&path)).create_temp_view("keeps_a_job").unwrap();
    fs::remove_file(path).unwrap();
    let directories = rows(&sql("select distinct dir from keeps_a_job"));
    let in_subquery = sql("with w as (select * from keeps_a_job) select (select max(seen) from w)");
    sql("drop view keeps_a_job");
    thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(rows(&in_subquery), ["kept of 1"]);
    drop(in_subquery);
    assert_all_go(&directories);
    assert_eq!(unchanged(&spark().range(0..9).unwrap()).count().unwrap(), 9);
}

#[test]
fn directories_go_after_failure_and_cancellation() {
    let (_directory, path) = model("x");
    for cancel in [false, true] {
        let job = job_with(&path);
        let directories = distinct(&read_model(&job), "dir");
        assert!(directories.iter().all(|directory| Path::new(directory).is_dir()));
        if cancel {
            let endless = sql("select * from range(9000000000000)")
                .in_job(&job)
                .map_batches("id long", |batch| Ok(batch.slice(0, 0)));
            let _running = endless.unwrap().stream().unwrap();
            thread::sleep(std::time::Duration::from_millis(500));
        } else {
            assert_fails(
                eight_tasks(&job).map_batches("id long", |_| Err("no".into())).unwrap().count(),
                &["no"],
            );
        }
        drop(job);
        assert_all_go(&directories);
    }
}

/// `tools/` with a script, a link to it, an empty folder and many small files.
fn tools() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let tools = root.path().join("tools");
    fs::create_dir_all(tools.join("bin/empty")).unwrap();
    fs::write(tools.join("bin/hello é"), "#!/bin/sh\nprintf hello").unwrap();
    symlink("bin/hello é", tools.join("link")).unwrap();
    (0..1500).for_each(|index| fs::write(tools.join(format!("file{index}")), "x").unwrap());
    assert!(Command::new("chmod").arg("+x").arg(tools.join("bin/hello é")).status().unwrap().success());
    assert!(
        Command::new("tar")
            .args(["czf", "../tools.tar.gz", "."])
            .current_dir(tools)
            .status()
            .unwrap()
            .success()
    );
    root
}

fn describe_tools() -> FunctionResult<[RecordBatch; 1]> {
    let tools = Task::current()?.job_dir()?.join("tools");
    let executable = std::os::unix::fs::MetadataExt::mode(&fs::metadata(tools.join("link"))?) & 0o100 != 0;
    let (entries, link) = (fs::read_dir(&tools)?.count(), fs::read_link(tools.join("link"))?);
    Ok(texts([(
        "seen",
        format!("{entries} {} {executable} {}", link.display(), tools.join("bin/empty").is_dir()),
    )]))
}

#[test]
fn directories_and_archives_arrive_whole() {
    let root = tools();
    for package in
        [Package::directory(root.path().join("tools")), Package::archive(root.path().join("tools.tar.gz"))]
    {
        let frame = eight_tasks(&spark().job([package]).unwrap()).dapply("seen string", |_| describe_tools());
        assert_eq!(rows(&frame.unwrap()), ["1502 bin/hello é true true"; 8]);
    }
}

#[test]
fn a_worker_that_dies_while_unpacking_leaves_no_damage() {
    let root = tools();
    let job = spark().job([Package::archive(root.path().join("tools.tar.gz"))]).unwrap();
    let died = root.path().join("died");
    let frame = eight_tasks(&job).dapply_with("seen string", &died, |died: PathBuf, _| {
        let task = Task::current()?;
        if place() != Place::Direct && task.partition_id() == 0 && task.attempt() == 0 {
            fs::write(died, "")?;
            // Far sooner than 1,500 files can be written.
            thread::spawn(|| {
                thread::sleep(std::time::Duration::from_millis(5));
                process::abort()
            });
            task.job_dir()?;
            thread::park();
        } else if place() != Place::Direct {
            eventually("the first task has begun", || died.exists());
            thread::sleep(std::time::Duration::from_millis(100));
        }
        describe_tools()
    });
    assert_eq!(rows(&frame.unwrap()), ["1502 bin/hello é true true"; 8]);
}

fn write_zip(path: &Path, entry: &str) {
    let mut zip = zip::ZipWriter::new(File::create(path).unwrap());
    zip.start_file(entry, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"zipped").unwrap();
    zip.finish().unwrap();
}

#[test]
fn packages_take_other_names() {
    let (directory, path) = model("plain");
    write_zip(&directory.path().join("data.ZIP"), "inner/file");
    let packages = [
        Package::file(&path),
        Package::file(&path).named("copy"),
        Package::archive(directory.path().join("data.ZIP")),
    ];
    let frame = eight_tasks(&spark().job(packages).unwrap()).limit(1).unwrap().dapply("seen string", |_| {
        let root = Task::current()?.job_dir()?;
        let files =
            ["model.bin", "copy", "data/inner/file"].map(|name| fs::read_to_string(root.join(name)).unwrap());
        Ok(texts([("seen", files.join(" "))]))
    });
    assert_eq!(rows(&frame.unwrap()), ["plain plain zipped"]);
}

#[test]
fn bad_packages_are_refused_before_any_task() {
    let (directory, path) = model("x");
    let refused = |packages: &[Package], parts: &[&str]| {
        assert!(matches!(assert_fails(spark().job(packages.to_vec()), parts), Error::Package(_)))
    };
    refused(&[Package::file(directory.path().join("absent"))], &["absent", "No such file"]);
    refused(&[Package::file(directory.path())], &["not a regular file"]);
    refused(&[Package::file(&path), Package::file(&path)], &["already called `model.bin`"]);
    refused(&[Package::file(&path).named("../up")], &["not a plain file name"]);
    refused(&[Package::archive(&path)], &[".tar.gz"]);

    let archive = directory.path().join("bad.tar");
    for (name, link) in
        [("../escape", None), ("/absolute", None), ("out", Some("../..")), ("out", Some("/usr"))]
    {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if let Some(link) = link {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(link).unwrap();
        }
        header.set_size(0);
        header.set_cksum();
        let mut builder = tar::Builder::new(File::create(&archive).unwrap());
        builder.append(&header, &[][..]).unwrap();
        builder.finish().unwrap();
        refused(&[Package::archive(&archive)], &[name, "points outside"]);
    }
    write_zip(&archive.with_extension("zip"), "../escape");
    refused(&[Package::archive(archive.with_extension("zip"))], &["../escape", "points outside"]);

    let jobless = spark()
        .range(0..1)
        .unwrap()
        .dapply("id long", |partition| Ok(Task::current()?.job_dir().map(|_| partition)?));
    assert_fails(jobless.unwrap().count(), &["in_job"]);
}
