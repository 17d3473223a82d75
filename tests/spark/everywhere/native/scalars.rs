//! Scalar functions: their values, types and failures.

use sparkbridge::{
    FixedDecimal,
    arrow::compute::kernels::numeric::mul,
    chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc},
};

use super::calling;
use crate::support::*;

#[test]
fn nulls_reach_only_optional_arguments() {
    let score = spark()
        .udf(|a: i64, s: Option<&str>| -> f64 { a as f64 + s.map_or(0.5, |s| s.len() as f64) })
        .unwrap();
    let frame = sql("select * from values (1, 'é'), (null, 'x'), (3, null) as t(a, s)");
    let scored =
        frame.select([score.call(["a", "s"]), score.call([lit(7), lit("abc")]).alias("constant")]).unwrap();
    assert_eq!(rows(&scored), ["3.0|10.0", "NULL|10.0", "3.5|10.0"]);
    assert_eq!(scored.schema().unwrap().field(0).name(), "udf(a, s)");
}

#[test]
fn every_type_crosses_both_ways() {
    let flat =
        spark().udf(|a: bool, b: i8, c: i16, d: i32, e: f32, f: &[u8], g: String, h: Vec<Option<&str>>| {
            (!a, b, c, d, e, f.to_vec(), g, h.iter().map(|text| text.map(str::len)).collect::<Vec<_>>())
        });
    let times = spark().udf(
        |a: NaiveDate, b: NaiveDateTime, c: DateTime<Utc>, d: TimeDelta, e: FixedDecimal<38, 10>| {
            (a.succ_opt(), b + d, c + d, -d, e, FixedDecimal::<5, 2> { unscaled: -150 })
        },
    );
    let query = "select {flat}(true, -128Y, 7, -1, 0.5, X'00FF', '😀', array('ab', null)),
        {times}(date'1500-02-28', timestamp_ntz'1969-12-31 23:59:59.999999', timestamp'2020-01-01 00:00:00Z',
            interval 1 second, 9999999999999999999999999999.9999999999)";
    assert_eq!(
        rows(&calling(&[("flat", &flat.unwrap()), ("times", &times.unwrap())], query).unwrap()),
        ["{_1: false, _2: -128, _3: 7, _4: -1, _5: 0.5, _6: 00ff, _7: 😀, _8: [2, NULL]}|\
          {_1: 1500-03-01, _2: 1970-01-01T00:00:00.999999, _3: 2020-01-01T00:00:01Z, _4: -PT1S, \
          _5: 9999999999999999999999999999.9999999999, _6: -1.50}"]
    );
}

#[test]
fn arguments_convert_exactly_or_not_at_all() {
    let (int, double) = (spark().udf(|x: i32| x).unwrap(), spark().udf(|x: f64| x).unwrap());
    let cents = spark().udf(|x: FixedDecimal<6, 2>| x.unscaled as i64).unwrap();
    let call = |function, value: &str| {
        sql("select * from range(0, 1, 1, 1)").select([sparkbridge::Udf::call(function, [expr(value)])])
    };

    let exact = "select {int}(id + 7), {int}(null), {double}(id + 9007199254740992), {double}(0.1), {double}(cast(0.1 as decimal(38, 18))),
        {cents}(1.500), {cents}(12) from range(0, 1, 1, 1)";
    let exact = calling(&[("int", &int), ("double", &double), ("cents", &cents)], exact).unwrap();
    assert_eq!(rows(&exact), ["7|NULL|9007199254740992.0|0.1|0.1|150|1200"]);

    for (function, value) in [(&int, "2147483648"), (&double, "9223372036854775807"), (&cents, "1.505")] {
        assert_fails(call(function, value).unwrap().collect(), &["argument 1", value, "cannot hold exactly"]);
    }
    for (function, value) in
        [(&int, "1.5"), (&int, "1.5D"), (&int, "'1'"), (&cents, "1.5D"), (&double, "true")]
    {
        assert_fails(call(function, value), &["argument 1", "cast it first", file!()]);
    }
    assert_fails(calling(&[("int", &int)], "select {int}(x => 1)"), &["by position"]);
    assert_fails(sql("select 1").select([int.call_without_arguments()]), &["takes (INT)", "given 0"]);
}

#[test]
fn random_integers_pass_as_doubles_only_if_they_survive() {
    let (mut random, double) = (fastrand::Rng::with_seed(2), spark().udf(|x: f64| x as i64).unwrap());
    let values = (0..500).map(|_| random.i64(..) >> random.u32(..30) << random.u32(..30));
    let (exact, inexact): (Vec<_>, Vec<_>) =
        values.partition(|value| *value as f64 as i128 == i128::from(*value));
    let through = |values: &[i64]| {
        let frame = upload(&batch([("x", array(Int64Array::from(values.to_vec())))]));
        frame.select([double.call(["x"])]).unwrap().collect()
    };
    assert_eq!(longs(&through(&exact).unwrap()), exact);
    assert_fails(through(&inexact), &[&inexact[0].to_string(), "cannot hold exactly"]);
}

#[test]
fn columnar_input_stays_columnar() {
    let source = one_batch(&sql(
        "select id, string(id) as text, struct(id, array(id)) as nested, 0 as unused from range(2500)",
    ));
    let square = spark().arrow_udf("x long", "long", |batch| Ok(mul(&batch["x"], &batch["x"])?)).unwrap();
    let shifted = spark().udf_with(&10, |by: &i64, x: i64| x + by).unwrap();
    let frame = upload(&source).with_column("y", shifted.call([square.call(["id"])])).unwrap();
    let frame = frame.select(["text", "nested", "y"]).unwrap();
    let result = one_batch(&frame);
    assert_eq!(result.columns()[..2], source.columns()[1..3]);
    assert_eq!(&result["y"], &array(Int64Array::from_iter_values((0..2500).map(|id| id * id + 10))));
    let plan = frame.explain().unwrap();
    assert_eq!((plan.matches("RustCall").count(), plan.matches("ColumnarToRow").count()), (2, 1), "{plan}");
}

#[test]
fn renamed_and_filtered_input_is_called_by_batch() {
    let source =
        upload(&one_batch(&sql("select id, if(id % 3 = 0, null, string(id)) as text from range(2500)")));
    let label =
        spark().udf(|number: i64, text: Option<&str>| format!("{number}{}", text.unwrap_or("-"))).unwrap();
    for (first, node) in [(0, "PickColumns"), (7, "Gather")] {
        let kept = if first == 0 { source.clone() } else { source.filter(expr("id >= 7")).unwrap() };
        let renamed = kept.select([col("text").alias("b"), col("id").alias("a")]).unwrap();
        let frame = renamed.agg([functions::collect_list(label.call(["a", "b"]))]).unwrap();
        let mut labels: Vec<String> = frame.collect_as::<Vec<String>>().unwrap().remove(0);
        let expected = |id: i64| if id % 3 == 0 { format!("{id}-") } else { format!("{id}{id}") };
        let mut expected: Vec<_> = (first..2500).map(expected).collect();
        labels.sort();
        expected.sort();
        assert!(labels == expected);
        let plan = frame.explain().unwrap();
        assert!(plan.contains(node) && !plan.contains("RowToColumnar"), "{plan}");
    }
}

#[test]
fn results_that_come_back_in_pieces_stay_with_their_rows() {
    let large = spark().udf(|id: i64| id.to_string().repeat(20_000)).unwrap();
    let columnar = upload(&one_batch(&sql("select id, struct(id as n) as s from range(100, 700)")));
    for frame in [as_rows(&columnar), columnar] {
        let query = "select count(*), sum(s.n) from {} where endswith({large}(id), string(s.n))
            and (id % 7 = 0 or startswith({large}(id + 1), string(id + 1)))";
        frame.create_or_replace_temp_view("in_pieces").unwrap();
        assert_eq!(
            rows(&calling(&[("large", &large)], &query.replace("{}", "in_pieces")).unwrap()),
            ["600|239700"]
        );
    }
}

#[test]
fn functions_are_never_confused() {
    let add = |amount: i64| spark().udf_with(&amount, |amount: &i64, x: i64| x + amount).unwrap();
    let ids = sql("select * from range(0, 2, 1, 1)");
    let cached = ids.select([add(1).call(["id"])]).unwrap().cache().unwrap();
    assert_eq!(rows(&cached), ["1", "2"]);
    assert_eq!(rows(&ids.select([add(2).call(["id"])]).unwrap()), ["2", "3"]);
    assert_eq!(rows(&ids.select([add(1).call(["id"]), add(2).call(["id"])]).unwrap()), ["1|2", "2|3"]);
    cached.unpersist().unwrap();

    add(1).register("replaced").unwrap();
    sql("create temporary view uses_replaced as select replaced(0)");
    assert_eq!(rows(&sql("from uses_replaced select *")), ["1"]);
    add(2).register("replaced").unwrap();
    assert_eq!(rows(&sql("from uses_replaced select *")), ["2"]);
}

#[test]
fn a_nondeterministic_function_runs_once_for_each_use() {
    let random = spark().udf(|| fastrand::i64(..)).unwrap().nondeterministic().unwrap();
    let query = "select count(distinct a), count_if(a = b), count_if(a = c) from
        (select a, b, a as c from (select {random}() as a, {random}() as b from range(0, 1500, 1, 1)))";
    assert_eq!(rows(&calling(&[("random", &random)], query).unwrap()), ["1500|0|1500"]);
}

#[test]
fn failures_name_their_cause_and_place() {
    let one = sql("select 'x' as s from range(0, 1, 1, 1)");
    let fails = |function: sparkbridge::Result<sparkbridge::Udf>, parts: &[&str]| {
        let error = assert_fails(one.select([function.unwrap().call(["s"])]).unwrap().collect(), parts);
        assert!(matches!(error, Error::Function(_)));
    };
    let here = format!("udf at {}:{}", file!(), line!() + 1);
    fails(spark().udf(|s: &str| s.parse::<i32>()), &["invalid digit", "partition 0", &here]);
    fails(
        spark().udf(|s: &str| -> bool { panic!("no {s}") }),
        &["no x", &format!("panicked at {}", file!())],
    );
    fails(spark().udf(|_: &str| TimeDelta::nanoseconds(1)), &["whole number of microseconds"]);
    fails(spark().udf(|_: &str| FixedDecimal::<2, 0> { unscaled: 100 }), &["more than 2 digits"]);
    fails(
        spark().arrow_udf("s string", "int", |_| Ok(array(Int64Array::from(vec![1])))),
        &["Int64", "declared Int32"],
    );
    fails(
        spark().arrow_udf("s string", "string", |batch| Ok(batch["s"].slice(0, 0))),
        &["0 values for 1 rows"],
    );
    assert_eq!(rows(&one.select([spark().udf(|s: &str| s.len()).unwrap().call(["s"])]).unwrap()), ["1"]);
}
