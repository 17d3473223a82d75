//! Statistics, replacing values, caching and checkpoints.

use sparkbridge::{StorageLevel, functions as f};

use crate::support::*;

#[test]
fn correlation_and_covariance_skip_incomplete_rows() {
    let frame = sql("select * from values (1, 2, 7), (2, 4, 7), (3, 6, 7), (100, null, 7) t(x, y, constant)");
    assert_eq!((frame.corr("x", "y").unwrap(), frame.cov("x", "y").unwrap()), (Some(1.0), Some(2.0)));
    assert_eq!(frame.corr("x", "constant").unwrap(), None);
    assert_eq!(frame.limit(1).unwrap().cov("x", "y").unwrap(), None);
}

#[test]
fn quantiles_and_frequent_items() {
    let frame = sql("select id + 1 as `n.m`, if(id < 60, 0, id) as k, int(null) as none from range(100)");
    assert_eq!(frame.approx_quantile("n.m", &[0.0, 0.5, 1.0], 0.0).unwrap(), [1.0, 50.0, 100.0]);
    assert_eq!(frame.approx_quantile("none", &[0.5], 0.0).unwrap(), [0.0; 0]);
    assert_fails(frame.approx_quantile("k", &[1.5], 0.0), &["[0.0, 1.0]"]);
    let frequent = frame.freq_items(["k"], 0.5).unwrap();
    assert_eq!(rows(&frequent.select([f::array_contains("k_freqItems", 0)]).unwrap()), ["true"]);
}

#[test]
fn stratified_samples_and_splits() {
    let ids = spark().range(0..3000).unwrap();
    let sample = ids.sample_by(col("id") % 3, [(0, 1.0), (1, 0.1)], 5).unwrap();
    let counts =
        longs(&over(&sample, "select count(*) from {} group by id % 3 order by 1").collect().unwrap());
    assert!(counts.len() == 2 && (50..150).contains(&counts[0]) && counts[1] == 1000, "{counts:?}");
    assert_fails(ids.sample_by("id", [(0, 2.0)], 5), &["from 0 to 1"]);

    let [most, rest] = ids.random_split([4.0, 1.0], 5).unwrap().map(|part| longs(&part.collect().unwrap()));
    assert!((450..750).contains(&rest.len()));
    let mut all = [most, rest].concat();
    all.sort();
    assert!(all.into_iter().eq(0..3000));
}

#[test]
fn replacing_and_dropping_values() {
    let frame = sql("select * from values (1, 2), (2, null), (null, null) t(a, b)");
    assert_eq!(
        rows(&frame.replace(["a"], [(1, 2.0), (2, 0.5)]).unwrap()),
        ["2.0|2", "0.5|NULL", "NULL|NULL"]
    );
    assert_eq!(rows(&frame.replace(["a", "b"], [(2, None::<i32>)]).unwrap())[..2], ["1|NULL", "NULL|NULL"]);
    assert_eq!(frame.drop_na_below(1, ["a", "b"]).unwrap().count().unwrap(), 2);
    assert_eq!(frame.with_columns_renamed([("a", "b"), ("b", "a")]).unwrap().columns().unwrap(), ["b", "a"]);
    assert_eq!(rows(&frame.to("b long, c string").unwrap())[0], "2|NULL");
}

#[test]
fn looking_at_a_frame() {
    let ids = unchanged(&sql("select * from range(0, 10, 1, 3)"));
    assert_eq!((longs(&[ids.head(2).unwrap()]), longs(&[ids.tail(2).unwrap()])), (vec![0, 1], vec![8, 9]));
    assert!(!ids.is_empty().unwrap() && ids.filter(col("id").lt(0)).unwrap().is_empty().unwrap());
    assert_eq!(ids.num_partitions().unwrap(), 3);
    assert_eq!(ids.hint_with("repartition", [lit(5), col("id")]).unwrap().num_partitions().unwrap(), 5);
    assert_eq!(ids.schema_string().unwrap(), "root\n |-- id: long (nullable = false)\n");

    let directory = tempfile::tempdir().unwrap();
    ids.write().parquet(directory.path().join("ids")).unwrap();
    assert_eq!(spark().read().parquet(directory.path().join("ids")).unwrap().input_files().unwrap().len(), 3);
}

#[test]
fn kept_rows_are_not_computed_again() {
    let drawn = || {
        let ids = upload(&batch([("id", array(Int64Array::from_iter_values(0..5)))]));
        ids.map_batches("n long", |batch| {
            let numbers = Int64Array::from_iter_values((0..batch.num_rows()).map(|_| fastrand::i64(..)));
            Ok(RecordBatch::try_from_iter([("n", array(numbers))])?)
        })
        .unwrap()
    };
    assert_fails(drawn().checkpoint(), &["set_checkpoint_dir"]);
    let directory = tempfile::tempdir().unwrap();
    spark().set_checkpoint_dir(directory.path()).unwrap();
    let cached = drawn().persist(StorageLevel::DiskOnly).unwrap();
    assert!(
        cached.is_cached().unwrap() && cached.explain().unwrap().contains("StorageLevel(disk, 1 replicas)")
    );
    for kept in [&cached, &drawn().checkpoint().unwrap(), &drawn().local_checkpoint().unwrap()] {
        let first = rows(kept);
        assert!(first.len() == 5 && first == rows(kept));
    }
    let before = rows(&cached);
    cached.unpersist().unwrap();
    assert!(!cached.is_cached().unwrap() && rows(&cached) != before);
}
