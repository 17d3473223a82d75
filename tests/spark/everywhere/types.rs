//! Every Spark type comes to Rust and goes back as itself.

use crate::support::*;

/// Checks an expression alone and nested. Spark's own rendering of the value and its type must not change.
#[track_caller]
fn assert_round_trip(expression: &str, arrow_text: &str) {
    let value = format!("if(id = 0, {expression}, null)");
    let source = sql(&format!(
        "select {value} v, array({value}) a, named_struct('f', {value}) s, map(1, {value}) m from range(0, 2, 1, 1)"
    ));
    assert_eq!(rows(&over(&source, "select v from {}")), [arrow_text, "NULL"]);

    let collected = one_batch(&source);
    assert_survives(&collected);
    let back = unchanged(&upload(&collected));
    assert_eq!(back.schema().unwrap(), source.schema().unwrap());
    let types = "select typeof(v), typeof(a), typeof(s), typeof(m) from {}";
    assert_eq!(rows(&over(&back, types)), rows(&over(&source, types)));
    // These read through the generic accessors of Spark's arrays and maps.
    let reshaped = "select reverse(a), map_values(m), array(s.f, v) from {}";
    assert_eq!(one_batch(&over(&back, reshaped)).columns(), one_batch(&over(&source, reshaped)).columns());
}

#[test]
fn intervals_and_void() {
    assert_round_trip("interval '-1-2' year to month", "-2 years 10 mons");
    assert_round_trip("interval '3' year", "3 years 0 mons");
    assert_round_trip("interval '1 02:03:04.000005' day to second", "PT93784.000005S");
    assert_round_trip("interval '5' hour", "PT18000S");
    assert_round_trip("make_interval(1, 2, 0, -3, 0, 0, 4.5)", "14 mons -3 days 4.500000000 secs");
    assert_round_trip("null", "NULL");
    assert_fails(
        sql("select make_interval(0, 0, 0, 0, 3000000) as long_one").collect(),
        &["long_one", "overflow"],
    );
}

#[test]
fn variants_and_collations() {
    if spark_is_at_least("4.0") {
        assert_round_trip("parse_json('7')", "{value: 0c07, metadata: 010000}");
        assert_round_trip("'Ab' collate utf8_lcase", "Ab");
        let back =
            upload(&one_batch(&sql(r#"select parse_json('{"a":[1,"b"]}') v, 'Ab' collate utf8_lcase s"#)));
        assert_eq!(rows(&over(&back, "select to_json(v), s = 'aB' from {}")), [r#"{"a":[1,"b"]}|true"#]);
    } else {
        assert_fails(spark().range(0..1).unwrap().map_batches("v variant", Ok), &["VARIANT"]);
    }
}

#[test]
fn times_of_day() {
    let seconds = batch([("t", array(Time32SecondArray::from(vec![3661])))]);
    if spark_is_at_least("4.1") {
        assert_round_trip("time'23:59:59.999999'", "23:59:59.999999");
        assert_round_trip("cast('01:02:03.4' as time(1))", "01:02:03.400");
        assert_eq!(rows(&over(&upload(&seconds), "select string(t) from {}")), ["01:01:01"]);
    } else {
        assert_fails(spark().create_dataframe(seconds), &["`t`", "no type TIME"]);
    }
}

#[test]
fn geometries() {
    let point = "0101000000000000000000f03f0000000000000040";
    if spark_is_at_least("4.1") {
        assert_round_trip(&format!("st_geomfromwkb(X'{point}')"), &format!("{{srid: 0, wkb: {point}}}"));
        assert_round_trip(&format!("st_geogfromwkb(X'{point}')"), &format!("{{srid: 4326, wkb: {point}}}"));
    } else {
        assert_fails(spark().range(0..1).unwrap().map_batches("g geometry(any)", Ok), &[]);
    }
}

#[test]
fn nanosecond_timestamps() {
    let literal = "cast('1969-12-31 23:59:59.123456789' as timestamp_ntz(9))";
    if spark_is_at_least("4.3") {
        assert_round_trip(literal, "1969-12-31T23:59:59.123456789");
        assert_round_trip(
            "cast('2020-01-01 00:00:00.1234567Z' as timestamp_ltz(7))",
            "2020-01-01T00:00:00.123456700Z",
        );
        assert_fails(
            sql("select cast('9999-01-01' as timestamp_ntz(9)) as late").collect(),
            &["`late`", "overflow"],
        );
    } else {
        assert_fails(spark().sql(&format!("select {literal}")), &["TIMESTAMP_NTZ"]);
    }
}

#[test]
fn user_defined_types() {
    let file = tempfile::NamedTempFile::with_prefix("vectors").unwrap();
    std::fs::write(&file, "1 1:0.5 3:2\n").unwrap();
    let vectors = spark().read().format("libsvm").load(file.path()).unwrap();
    assert_eq!(rows(&vectors), ["1.0|{type: 0, size: 3, indices: [0, 2], values: [0.5, 2.0]}"]);
    let back = unchanged(&upload(&one_batch(&vectors)));
    assert_eq!(back.schema().unwrap(), vectors.schema().unwrap());
    assert!(back.show_string(1, None).unwrap().contains("(3,[0,2],[0.5,2.0])"));
}

#[test]
fn nesting_up_to_the_limit() {
    let nested = |depth| {
        (0..depth).fold("id".to_owned(), |inner, level| {
            if level % 2 == 0 { format!("array({inner})") } else { format!("named_struct('f', {inner})") }
        })
    };
    assert_survives(&one_batch(&sql(&format!("select {} c from range(3)", nested(64)))));
    assert_fails(sql(&format!("select {} c from range(3)", nested(65))).collect(), &["64 levels"]);
}
