//! Cancelling work that is running on executors.

use std::{path::PathBuf, thread, time::Duration};

use crate::support::*;

#[test]
fn a_cancelled_write_leaves_no_rows_and_frees_its_task() {
    let directory = tempfile::tempdir().unwrap();
    let (mark, output) = (directory.path().join("running"), directory.path().join("output"));
    struct Mark(PathBuf);
    impl Drop for Mark {
        fn drop(&mut self) {
            std::fs::remove_file(&self.0).unwrap();
        }
    }
    let endless =
        sql("select * from range(0, 9000000000000, 1, 1)").dapply_with("id long", &mark, |mark, rows| {
            std::fs::write(&mark, std::process::id().to_string())?;
            let mark = Mark(mark);
            Ok(rows.inspect(move |_| {
                let _keep = &mark;
                thread::sleep(Duration::from_millis(10));
            }))
        });
    let target = output.clone();
    let write = endless.unwrap().action(move |frame| frame.write().parquet(target)).start();
    let mut process = String::new();
    eventually("the function runs", || {
        process = std::fs::read_to_string(&mark).unwrap_or_default();
        !process.is_empty()
    });
    write.cancel();
    assert!(matches!(write.wait(), Err(Error::Cancelled)));
    eventually("the function has ended", || {
        !mark.exists() || !PathBuf::from("/proc").join(&process).exists()
    });
    let written = spark().read().schema("id long").parquet(&output).map_or(0, |frame| frame.count().unwrap());
    assert_eq!(written, 0);
}

#[test]
fn a_cache_whose_first_run_was_cut_short_is_filled_by_the_next() {
    let directory = tempfile::tempdir().unwrap();
    let permit = directory.path().join("permit");
    let ids = spark()
        .range(0..6)
        .unwrap()
        .map_batches_with("id long", &permit, |permit, batch| Ok(std::fs::metadata(permit).map(|_| batch)?));
    let cached = ids.unwrap().group_by([col("id") % 2]).count().unwrap().cache().unwrap();
    assert!(cached.count().is_err());
    std::fs::write(permit, "").unwrap();
    assert_eq!(cached.count_async().timeout(Duration::from_secs(200)).wait().unwrap(), 2);
    cached.unpersist().unwrap();
}
