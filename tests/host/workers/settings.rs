//! What workers print, where they keep files, and executors that cannot run them.

use std::{env, os::unix::process::parent_id, sync::Arc, thread};

use sparkbridge::arrow::array::{ArrayRef, Int64Array, StringArray};

use super::*;

pub const CASE: Case = Case { name: "workers_print_keep_scratch_files_and_are_matched", program, check };

fn check(sandbox: &Sandbox) {
    let console = text(&succeed(&mut sandbox.command("")).stderr);
    let lines: Vec<_> = console.lines().filter(|line| line.contains("says") || *line == "returned").collect();
    assert_eq!(lines.len(), 4, "{console}");
    assert!(
        lines[0].starts_with("[executor 0] ") && lines[0].ends_with("event says shown rows=1"),
        "{console}"
    );
    assert!(lines[0].contains("INFO"), "{console}");
    assert_eq!(lines[1..], ["[executor 0] error says shown", "[executor 0] output says shown é", "returned"]);
}

fn program(_: &str) {
    let spark = cluster(1, 2).config("spark.task.maxFailures", 2).connect().unwrap();
    growing_batches(&spark);
    printing(&spark);
    platforms(&spark);
    scratch_files(&spark);
}

fn one_text(text: String) -> FunctionResult {
    Ok(RecordBatch::try_from_iter([("text", Arc::new(StringArray::from(vec![text])) as ArrayRef)])?)
}

/// A fresh worker's shared memory grows in small steps, and both sides must agree on its size after each.
fn growing_batches(spark: &Spark) {
    let lengths = || (0..40).map(|step| 8000 + step * 1000);
    let growing = tasks(spark, 1, 1).dapply("id long", move |_| {
        let ids = |length| Arc::new(Int64Array::from_iter_values(0..length)) as ArrayRef;
        Ok(lengths().map(move |length| Ok(RecordBatch::try_from_iter([("id", ids(length))])?)))
    });
    let ids: Vec<(i64,)> = growing.unwrap().collect_as().unwrap();
    assert!(ids.into_iter().map(|(id,)| id).eq(lengths().flat_map(|length| 0..length)));
}

fn printing(spark: &Spark) {
    let say = |word: &str| {
        tasks(spark, 1, 1).map_batches_with("text string", &word.to_owned(), |word, batch| {
            tracing::info!(rows = batch.num_rows(), "event says {word}");
            tracing::debug!("detail says {word}");
            eprintln!("error says {word}");
            print!("output says {word} é");
            // A standalone executor's log is in its working directory.
            one_text(env::current_dir()?.join("stderr").display().to_string())
        })
    };
    spark.set_conf("spark.sparkbridge.worker.logLevel", "DEBUG").unwrap();
    let log = texts(say("logged")).remove(0);
    let logged = |words| fs::read_to_string(&log).unwrap().contains(words);
    eventually("the log has it", || logged("output says logged é"));
    assert!(
        logged("event says logged rows=1") && logged("detail says logged") && logged("error says logged")
    );

    spark.set_conf("spark.sparkbridge.worker.logLevel", "loud").unwrap();
    assert_fails(say("never"), &["logLevel", "trace", "loud"]);
    spark.set_conf("spark.sparkbridge.worker.logLevel", "info").unwrap();
    spark.set_conf("spark.sparkbridge.worker.console", true).unwrap();
    texts(say("shown"));
    eprintln!("returned");
    spark.set_conf("spark.sparkbridge.worker.console", false).unwrap();
    eventually("the log has it too", || logged("output says shown é"));
}

fn platforms(spark: &Spark) {
    let run_on = |executables: &[&Path]| {
        let paths: Vec<_> = executables.iter().map(|path| path.display().to_string()).collect();
        spark.set_conf("spark.sparkbridge.worker.executables", paths.join(",")).unwrap();
        tasks(spark, 1, 1).map_batches("id long", Ok)?.count()
    };
    let stranger = rustc("stranger", "bin", "fn main() {}");
    let others = for_other_platforms(&stranger);
    for ((executable, needed), fix) in others.iter().zip(["Build the program for", "Install", "build it on"])
    {
        assert_fails(run_on(&[executable]), &["executor 0", needed, fix]);
    }
    assert_fails(run_on(&[&stranger]), &["executor 0", "a build of the driver's own program"]);
    assert_fails(run_on(&[&path("absent")]), &["absent", "not a file"]);
    // The one for this machine is chosen, and is not taken on trust. `.ci/consumers` has builds that match.
    assert_fails(run_on(&[&others[0].0, &env::current_exe().unwrap()]), &["SPARKBRIDGE_SOURCES"]);
    assert_eq!(run_on(&[]).unwrap(), 1);
}

fn scratch_files(spark: &Spark) {
    let root = path("worker scratch");
    let counter = spark.counter().unwrap();
    let counting = tasks(spark, 5, 1).map_batches_with("id long", &counter, |counter, batch| {
        counter.add(batch.num_rows() as i64);
        Ok(batch)
    });
    let shuffled = counting.unwrap().repartition(1).unwrap();
    let leave_files = |ending: &str| {
        shuffled.map_batches_with("text string", &ending.to_owned(), |ending, _| {
            let own = Task::current()?.scratch_dir()?;
            fs::write(own.join("spill"), "")?;
            fs::write(env::temp_dir().join("temporary"), "")?;
            match ending.as_str() {
                "abort" => std::process::abort(),
                "hang" | "orphan" if Task::current()?.executor_id() == "0" => {
                    let child = Command::new("sleep").arg("600").spawn()?;
                    fs::write(own.join(format!("started {} {}", parent_id(), child.id())), "")?;
                    loop {
                        thread::park();
                    }
                }
                _ => one_text(own.display().to_string()),
            }
        })
    };
    spark.set_conf("spark.sparkbridge.worker.scratch", "/dev/null/below").unwrap();
    assert_fails(leave_files("return").unwrap().count(), &["executor 0", "spark.sparkbridge.worker.scratch"]);
    spark.set_conf("spark.sparkbridge.worker.scratch", root.display()).unwrap();
    let own = PathBuf::from(texts(leave_files("return")).remove(0));
    assert!(own.starts_with(&root) && !own.exists() && own.with_file_name("temporary").exists());
    assert_fails(leave_files("abort").unwrap().count(), &["SIGABRT"]);
    assert_eq!(entries(&root), [""; 0]);

    // A function that never returns goes with its children and files: on cancel, and when its executor is killed.
    for ending in ["hang", "orphan"] {
        let before = counter.value().unwrap();
        let stream = leave_files(ending).unwrap().stream().unwrap();
        let mut marker = None;
        eventually("the function starts", || {
            let mut names =
                files_under(&root).into_iter().map(|path| text(path.file_name().unwrap().as_encoded_bytes()));
            marker = names.find(|name| name.starts_with("started"));
            marker.is_some()
        });
        let marker = marker.unwrap();
        let [_, executor, child] = marker.split(' ').collect::<Vec<_>>()[..] else { panic!("{marker}") };
        if ending == "orphan" {
            succeed(Command::new("sh").args(["-c", "kill -KILL $0", executor]));
            // The next executor computes the lost shuffle again.
            assert_eq!(stream.map(Result::unwrap).count(), 1);
        } else {
            drop(stream);
        }
        assert_eq!(counter.value().unwrap() - before, 5);
        let is_running =
            || fs::read_to_string(format!("/proc/{child}/stat")).is_ok_and(|state| !state.contains(") Z "));
        eventually("all is gone", || {
            !is_running() && !files_under(&root).iter().any(|file| file.ends_with(&marker))
        });
    }
}
