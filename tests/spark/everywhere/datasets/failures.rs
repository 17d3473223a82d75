//! What goes wrong in a step fails the action, and says where.

use std::{fs, io::Write, process};

use flate2::write::GzEncoder;

use crate::support::*;

#[test]
fn an_error_names_its_step_and_no_partial_result_goes_on() {
    let texts = spark().parallelize(["1", "2", "3", "x"].map(String::from)).unwrap();
    let (line, numbers) = (line!(), texts.try_map(|text| Ok(text.parse::<i32>()?)));
    let parts = [&format!("in try_map at {}:{line}", file!()), "invalid digit", "partition 1"];
    assert!(matches!(assert_fails(numbers.collect(), &parts), Error::Function(_)));

    let sums = numbers.map_partitions(|part| Ok([part.sum::<i32>()])).map(|sum| {
        assert_eq!(Task::current().unwrap().partition_id(), 0, "saw a partial sum");
        (0, sum)
    });
    assert_fails(sums.reduce_by_key(i32::max).and_then(|largest| largest.count()), &parts);
}

#[test]
fn panics_and_aborts_leave_the_session_working() {
    let location = format!("panicked at {}:{}", file!(), line!() + 1);
    let exploded = spark().parallel_map([1, 0], |number: i32| Ok(1 / number));
    assert_fails(exploded, &["divide by zero", "partition 1", &location]);

    let pairs = spark().parallelize([(0, 1), (0, 2)]).unwrap();
    let refused = pairs.reduce_by_key_with(&2, |limit: &i32, _, _| Err(format!("past {limit}").into()));
    assert_fails(refused.unwrap().collect(), &["in reduce_by_key at", "past 2"]);
    if place() != Place::Direct {
        assert_fails(
            spark().parallel_map([()], |()| -> FunctionResult<()> { process::abort() }),
            &["SIGABRT"],
        );
    }
    assert_eq!(pairs.count().unwrap(), 2);
}

#[test]
fn rows_that_do_not_fit_are_refused_both_ways() {
    let frame = sql("select if(id = 1, null, id) n from range(0, 2, 1, 1)");
    assert_fails(frame.to_dataset::<String>(), &["`n`", "BIGINT as String"]);
    assert_fails(frame.to_dataset::<i64>().unwrap().count(), &["`n`", "null"]);
    let wide = frame.to_dataset::<Option<i64>>().unwrap().map(|number| number.unwrap_or(1 << 40));
    assert_fails(wide.to_dataframe_with_schema("small int").unwrap().collect(), &["`small`", "i64", "INT"]);
}

#[test]
fn a_text_file_gives_every_line_or_fails() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lines.txt");
    fs::write(&path, "é\r\n\nNA").unwrap();
    assert_eq!(spark().text_file(&path).unwrap().collect().unwrap(), ["é", "", "NA"]);
    fs::write(&path, b"fine\n\xC3\x28").unwrap();
    assert_fails(spark().text_file(&path).unwrap().count(), &["UTF-8"]);
}

#[test]
fn text_files_have_the_lines_that_spark_reads_wherever_they_are_split() {
    let (directory, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(9));
    let session = spark().new_session().unwrap();
    let long = "x".repeat(20_000);
    for (longest_piece, split_bytes) in [("ab", 7), (&long, 50_000)] {
        let pieces = ["\n", "\r", "\r\n", "é", longest_piece];
        for (name, start) in [("a.txt", ""), ("b", "\u{feff}"), ("c.other", "\n"), ("d.log", "\r\n")] {
            let text: String = (0..40).map(|_| random.choice(pieces).unwrap()).collect();
            fs::write(directory.path().join(name), format!("{start}{text}")).unwrap();
        }
        let mut packed =
            GzEncoder::new(fs::File::create(directory.path().join("e.txt.gz")).unwrap(), Default::default());
        packed.write_all(b"packed\n\nlines\n").and_then(|()| packed.try_finish()).unwrap();
        let expected = spark().read().text(directory.path()).unwrap().collect_as::<String>().unwrap();
        session.set_conf("spark.sql.files.maxPartitionBytes", split_bytes).unwrap();
        let lines = session.text_file(directory.path()).unwrap().collect().unwrap();
        assert_eq!(super::sorted(lines), super::sorted(expected));
    }
}
