//! `gapply` and `gapply_stream`.

use sparkbridge::{Group, arrow::compute::sum};

use super::{one_long, sorted, sorting_session};
use crate::support::*;

#[path = "../../../../examples/regression.rs"]
#[expect(dead_code, reason = "its main starts a session of its own")]
mod regression;

fn summary(_key: RecordBatch, group: RecordBatch) -> FunctionResult {
    let total = sum(group["id"].as_primitive::<Int64Type>()).unwrap_or(0);
    Ok(batch([("rows", one_long(group.num_rows())), ("total", one_long(total as usize))]))
}

/// The frames hold the same rows.
#[track_caller]
fn assert_groups_as_sql(frames: &[DataFrame], keys: &[&str]) {
    let groups = |frame: &DataFrame| frame.group_by(keys.iter().map(expr));
    let expected =
        groups(&frames[0]).agg([expr("count(*) as rows"), expr("nvl(sum(id), 0) as total")]).unwrap();
    let expected = sorted(&expected.select(["rows", "total"]).unwrap());
    for frame in frames {
        assert_eq!(
            sorted(&groups(frame).gapply("rows long, total long", summary).unwrap()),
            expected,
            "{keys:?}"
        );
    }
}

#[test]
fn a_group_that_spans_batches_is_one_call() {
    let frame = sql("select id, id % 2 as k from range(0, 25000, 1, 3)");
    let applied = frame.group_by(["k"]).gapply("rows long, total long", summary).unwrap();
    assert_eq!(sorted(&applied), ["12500|156237500", "12500|156250000"]);
    assert!(!applied.explain().unwrap().contains("Sort"));
}

#[test]
fn groups_are_those_of_group_by() {
    let odd_nan = f64::from_bits(f64::NAN.to_bits() | 1 << 63 | 5);
    let floats = [Some(0.0), Some(-0.0), Some(f64::NAN), Some(odd_nan), None, Some(1.0)];
    let texts =
        [Some("a"), Some("A"), Some("a "), Some(""), None, Some("a key that is too long for an integer")];
    let mut random = fastrand::Rng::with_seed(4);
    let source = batch([
        ("id", array(Int64Array::from_iter_values(0..300))),
        ("x", array((0..300).map(|_| floats[random.usize(..6)]).collect::<Float64Array>())),
        ("s", array((0..300).map(|_| texts[random.usize(..6)]).collect::<StringArray>())),
    ]);
    let mut cases = vec![
        vec!["x", "s", "id % 2", "null"],
        vec!["if(id % 5 = 0, null, struct(float(x), if(id % 3 = 0, null, array(x, null))))"],
        vec![],
    ];
    if spark_is_at_least("4.0") {
        cases.push(vec!["collate(s, 'UTF8_LCASE')", "array(struct(collate(s, 'UNICODE_CI')))"]);
        cases.push(vec!["if(id % 2 = 0, map(1, nvl(x, 9), 2, 0D), map(2, 0D, 1, nvl(x, 9)))"]);
    }
    let frames =
        [spark().clone(), sorting_session()].map(|session| session.create_dataframe(source.clone()).unwrap());
    cases.iter().for_each(|keys| assert_groups_as_sql(&frames, keys));
    let nothing = [frames[0].filter(expr("id * id < 0")).unwrap()];
    [&["s"][..], &[]].into_iter().for_each(|keys| assert_groups_as_sql(&nothing, keys));
}

#[test]
fn the_function_gets_its_key_and_the_frames_own_columns() {
    let frame = sql("select id, -0D as x, map(id, array(string(id))) as m from range(0, 20000, 1, 2)");
    let groups = frame.group_by([col("x"), (col("id") % 9000).alias("k")]);
    let same = groups.gapply_with(
        frame.schema().unwrap(),
        &format!("{:?}", frame.schema().unwrap()),
        |schema, key, group| {
            assert_eq!(&format!("{:?}", group.schema()), schema);
            assert_eq!((key.num_rows(), key["x"].as_primitive::<Float64Type>().value(0).to_bits()), (1, 0));
            assert!(
                longs(std::slice::from_ref(&group))
                    .iter()
                    .all(|id| key["k"] == one_long(*id as usize % 9000))
            );
            Ok(group)
        },
    );
    let same = same.unwrap();
    assert!(same.collect().unwrap().len() <= 30, "small results are coalesced");
    let check = "select count(*), count_if(a.m[a.id][0] = string(b.id)) from {} a join {} b on a.id = b.id";
    assert_eq!(rows(&over(&same, check)), ["20000|20000"]);
}

#[test]
fn results_of_different_shapes_are_matched_by_name() {
    let groups = sql("select * from range(0, 600, 1, 1)").group_by(["id"]);
    let varied = groups.gapply("lo long, hi string", |key, _| {
        let id = longs(std::slice::from_ref(&key))[0];
        let text = (id + 1).to_string();
        let hi = array([text.as_str()].into_iter().collect::<DictionaryArray<Int8Type>>());
        Ok(if id % 300 == 0 {
            batch([("hi", hi), ("lo", key["id"].clone())])
        } else {
            batch([("lo", key["id"].clone()), ("hi", hi)])
        })
    });
    assert_eq!(rows(&over(&varied.unwrap(), "select count_if(string(lo + 1) = hi) from {}")), ["600"]);
    let wider = groups.gapply("id int", |key, _| Ok(key)).unwrap();
    assert_fails(wider.collect(), &["expected: id Int32", "found:    id Int64"]);
}

#[test]
fn a_streamed_group_may_be_read_lazily_or_in_part() {
    for (session, order) in [(spark().clone(), ""), (sorting_session(), ""), (spark().clone(), "sort by k")] {
        let frame = session.sql(&format!("select id, id % 5 as k from range(0, 200, 1, 1) {order}"));
        let groups = frame.unwrap().group_by(["k"]);
        let some = groups.gapply_stream("id long, k long", |key, group| {
            Ok(group.take(if longs(&[key])[0] % 2 == 0 { usize::MAX } else { 0 }))
        });
        assert_eq!(sorted(&some.unwrap().group_by(["k"]).count().unwrap()), ["0|40", "2|40", "4|40"]);
    }
}

#[test]
fn failures_name_the_key() {
    let groups = sql("select id, 'é' as s, null as n from range(0, 3, 1, 1)").group_by(["id", "s", "n"]);
    let (key, schema) = ("for the key (id = 2, s = é, n = NULL): too high", "id long, s string, n void");
    let erring = groups
        .gapply(schema, |key, group| if longs(&[key])[0] == 2 { Err("too high".into()) } else { Ok(group) });
    assert_fails(erring.unwrap().collect(), &[key, &format!("gapply at {}", file!()), "partition"]);
    let panicking = groups.gapply_stream(schema, |key, group| {
        Ok(group.inspect(move |_| assert!(key["id"] != one_long(2), "too high")))
    });
    assert_fails(panicking.unwrap().collect(), &[key, &format!("panicked at {}:{}", file!(), line!() - 2)]);
    assert_fails(
        sql("select 1 as id").rollup(["id"]).gapply("id int", |_, group| Ok(group)),
        &["plain group_by"],
    );
}

#[test]
fn only_the_streamed_form_takes_a_group_past_2_gib() {
    // The limit is the same in each place, and reaching it is slow.
    let mebibytes = if place() == Place::LocalWorkers { 2060 } else { 40 };
    // Sorted while the rows are small, so that this takes no memory from the other tests.
    let keys = sql(&format!("select id, 7 + id div 10000 as k from range(0, {mebibytes}, 1, 1) sort by k"));
    let texts = keys.select([col("k"), expr("repeat('x', int(1048576 + id % 2)) as text")]).unwrap();
    let groups = texts.group_by(["k"]);
    let streamed = groups.gapply_stream("bytes long", |_, group: Group| {
        let sizes = group
            .map(|batch| Ok(batch?["text"].as_string::<i32>().iter().flatten().map(str::len).sum::<usize>()));
        Ok([batch([("bytes", one_long(sizes.sum::<FunctionResult<_>>()?))])])
    });
    assert_eq!(longs(&streamed.unwrap().collect().unwrap()), [(mebibytes << 20) + mebibytes / 2]);
    let whole =
        groups.gapply("rows long", |_, group| Ok(batch([("rows", one_long(group.num_rows()))]))).unwrap();
    if mebibytes > 2048 {
        assert_fails(whole.collect(), &["(k = 7)", "`text`", "gapply_stream"]);
    } else {
        assert_eq!(longs(&whole.collect().unwrap()), [mebibytes]);
    }
}

#[test]
fn the_regression_example_agrees_with_sql() {
    let delays = regression::delays(spark()).unwrap();
    let fitted = over(
        &regression::fits(&delays).unwrap(),
        "select carrier, flights, round(slope, 6), round(intercept, 6) from {}",
    );
    let expected = "select carrier, regr_count(arr_delay, day), round(regr_slope(arr_delay, day), 6),
        round(regr_intercept(arr_delay, day), 6) from {} group by carrier";
    assert_eq!(sorted(&fitted), sorted(&over(&delays, expected)));
    assert!(rows(&fitted).iter().filter(|row| !row.contains("NULL")).count() >= 3);
}

#[test]
fn a_group_past_the_memory_limit_is_refused() {
    let session = spark().new_session().unwrap();
    session.set_conf("spark.sparkbridge.groups.maxWholeBytes", "20m").unwrap();
    let sizes = |query: &str, keys: &[&str]| {
        let groups = session.sql(query).unwrap().group_by(keys.iter().copied());
        groups.gapply("rows long", |_, group| Ok(batch([("rows", one_long(group.num_rows()))]))).unwrap()
    };
    let endless = sizes("select * from range(0, 9000000000000, 1, 1)", &[]);
    assert_fails(endless.collect(), &["20 MiB", "maxWholeBytes", "gapply_stream"]);
    // Each group gives its memory back, as does the one that failed.
    let many = sizes("select id div 250000 as key from range(0, 5000000, 1, 1) sort by key", &["key"]);
    assert_eq!(rows(&many), ["250000"; 20]);
}
