//! Reading and writing files.

use std::fs;

use crate::{random::Random, support::*};

#[test]
fn random_batches_survive_sparks_own_vectors() {
    for seed in 100..124 {
        let (original, directory) = (Random::new(seed, true).batch(), tempfile::tempdir().unwrap());
        let numbered = over(&upload(&original), "select /*+ coalesce(1) */ * from {}");
        for format in ["parquet", "orc"] {
            println!("seed {seed}, {format}");
            let path = directory.path().join(format);
            numbered.write().format(format).save(&path).unwrap();
            let read = spark().read().format(format).load(&path).unwrap();
            assert_eq!(one_batch(&read).columns(), original.columns());
            assert_eq!(one_batch(&unchanged(&read)).columns(), original.columns());
        }
        let cached = numbered.cache().unwrap();
        assert_eq!(one_batch(&cached).columns(), original.columns());
        cached.unpersist().unwrap();
    }
}

#[test]
fn nested_columns_with_gaps_and_missing_fields_read_as_they_do_by_rows() {
    let item = "if(n % 4 = 0, null, named_struct('tag', if(n = 2, null, string(n % 3)), 'more', array_repeat(n, n % 3)))";
    let source = sql(&format!(
        "select if(id % 5 = 0, null, transform(array_repeat(0, int(id % 4)), (x, i) -> int(id + i))) as numbers,
            transform(sequence(int(id % 7), 7), n -> {item}) as items,
            if(id % 9 = 0 or id between 5000 and 9000, null, map(id % 3, cast(id as decimal(30, 2)))) as prices,
            named_struct('day', date_from_unix_date(int(id % 2)), 'even', id % 2 = 0) as whole
        from range(0, 12000, 1, 1)"
    ));
    let schema = "numbers array<int>, items array<struct<tag: string, absent: array<long>, more: array<int>>>,
        prices map<long, decimal(30, 2)>, whole struct<day: date, absent: string, even: boolean>, absent array<string>";
    let directory = tempfile::tempdir().unwrap();
    let stored = ["parquet", "orc"].map(|format| {
        let path = directory.path().join(format);
        source.write().format(format).save(&path).unwrap();
        assert_eq!(rows(&spark().read().format(format).load(&path).unwrap()), rows(&source));
        spark().read().schema(schema).format(format).load(&path).unwrap()
    });
    let mixed = stored[0].union(&stored[1]).unwrap();
    for frame in stored.iter().chain([&mixed]) {
        let expected = one_batch(&as_rows(frame));
        assert!(one_batch(frame) == expected && one_batch(&unchanged(frame)) == expected);
    }
}

#[test]
fn partition_columns_and_columns_that_a_file_lacks() {
    let source = sql("select id, if(id = 0, null, 'k') key, cast(id as decimal(25, 1)) d from range(2)");
    for format in ["parquet", "orc"] {
        let directory = tempfile::tempdir().unwrap();
        source
            .write()
            .mode(SaveMode::Overwrite)
            .partition_by(["key", "d"])
            .format(format)
            .save(&directory)
            .unwrap();
        let schema = "id long, n int, s string, w decimal(30, 2), key string, d decimal(25, 1)";
        let mut found = rows(&spark().read().schema(schema).format(format).load(&directory).unwrap());
        found.sort();
        assert_eq!(found, ["0|NULL|NULL|NULL|NULL|0.0", "1|NULL|NULL|NULL|k|1.0"]);
    }
}

#[test]
fn text_formats_keep_awkward_values() {
    let strings = [Some("NA"), Some(""), None, Some("null"), Some("a\nb"), Some(" \"q\", \\ é ")];
    let original = batch([
        ("s", array(StringArray::from(strings.to_vec()))),
        (
            "n",
            array(Int64Array::from(vec![
                None,
                Some(i64::MIN),
                Some((1 << 53) + 1),
                Some(0),
                Some(1),
                Some(2),
            ])),
        ),
        ("t", array(TimestampMicrosecondArray::from_iter_values(1..7).with_timezone("UTC"))),
    ]);
    let directory = tempfile::tempdir().unwrap();
    let (csv, json) = (directory.path().join("c s v"), directory.path().join("jsön"));
    upload(&original).write().csv(&csv).unwrap();
    upload(&original).write().json(&json).unwrap();
    assert_eq!(one_batch(&spark().read().schema(original.schema()).csv(csv).unwrap()), original);
    assert_eq!(one_batch(&spark().read().schema(original.schema()).json(json).unwrap()), original);
}

#[test]
fn malformed_rows_are_errors_unless_options_say_otherwise() {
    let directory = tempfile::tempdir().unwrap();
    let (csv, json) = (directory.path().join("a.csv"), directory.path().join("a.json"));
    fs::write(&csv, "n\n1\nten\n").unwrap();
    fs::write(&json, "{\"n\": 1}\n{oops\n").unwrap();
    let reader = || spark().read().schema("n int");
    assert!(reader().csv(&csv).unwrap().collect().is_err());
    assert!(reader().json(&json).unwrap().collect().is_err());
    assert_eq!(rows(&reader().option("MODE", "permissive").csv(&csv).unwrap()), ["1", "NULL"]);
    assert_eq!(rows(&spark().read().format("csv").load(&csv).unwrap()), ["n", "1", "ten"]);
    assert_eq!(spark().read().format("text").load_all([&csv, &json]).unwrap().count().unwrap(), 5);
}

#[test]
fn save_modes() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lines");
    let write = |mode| {
        sql("select 'line'")
            .write()
            .mode(mode)
            .text(&path)
            .map(|()| spark().read().text(&path).unwrap().count().unwrap())
    };
    assert_eq!(write(SaveMode::default()).unwrap(), 1);
    assert_eq!(write(SaveMode::default()).unwrap_err().error_class(), Some("PATH_ALREADY_EXISTS"));
    assert_eq!(
        [SaveMode::Append, SaveMode::Ignore, SaveMode::Overwrite].map(|mode| write(mode).unwrap()),
        [2, 2, 1]
    );
}

#[test]
fn a_file_that_spark_would_skip_is_refused() {
    for prefix in [".", "_"] {
        let file = tempfile::NamedTempFile::with_prefix(prefix).unwrap();
        fs::write(&file, "a line").unwrap();
        assert_fails(spark().read().text(&file), &["rename"]);
    }
}

#[test]
fn csv_never_swaps_columns_or_drops_a_null_row() {
    let directory = tempfile::tempdir().unwrap();
    let (swapped, lone) = (directory.path().join("swapped.csv"), directory.path().join("lone"));
    fs::write(&swapped, "hi,lo\n9,1\n").unwrap();
    let error = spark().read().schema("lo int, hi int").csv(swapped).unwrap().collect().unwrap_err();
    assert!(error.as_spark().unwrap().jvm_stack().contains("header does not conform"), "{error:?}");

    let frame = sql("select * from values ('a'), (null), ('') as t(`only.one`)").repartition(1).unwrap();
    assert_fails(frame.write().csv(&lone), &["nullValue"]);
    frame.write().mode(SaveMode::Overwrite).option("nullValue", "NA").csv(&lone).unwrap();
    let mut back = rows(&spark().read().option("nullValue", "NA").csv(&lone).unwrap());
    back.sort();
    assert_eq!(back, ["", "NULL", "a"]);
}

#[test]
fn a_file_of_over_a_hundred_columns_reads_as_it_does_by_rows() {
    let kinds = [
        "id + #",
        "if(id % 7 = 0, null, string(id * #))",
        "cast(id / 3 + # as decimal(30, 2))",
        "array(id, #)",
    ];
    let columns: Vec<_> = (0..120)
        .map(|index| format!("{} as c{index}", kinds[index % 4].replace('#', &index.to_string())))
        .collect();
    let wide = sql(&format!("select {}, id % 3 as part from range(0, 5000, 1, 1)", columns.join(", ")));
    for format in ["parquet", "orc"] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("wide").display().to_string();
        wide.write().format(format).partition_by(["part"]).save(&path).unwrap();
        let stored = spark().read().format(format).load(&path).unwrap();
        let pruned = over(&stored, "select * from {} where part = (select max(id) from range(2))");
        for (frame, count) in [(stored, 5000), (pruned, 1667)] {
            let expected = one_batch(&as_rows(&frame));
            assert_eq!(expected.num_rows(), count);
            let step = unchanged(&frame);
            assert!([&frame, &step, &step].into_iter().all(|frame| one_batch(frame) == expected));
        }
    }
}
