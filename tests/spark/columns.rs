//! Column expressions, constants and bound parameters.

use std::collections::BTreeSet;

use sparkbridge::{
    Decimal, Literal,
    chrono::{DateTime, NaiveDate, TimeDelta},
    functions::{self as f, call_function},
    quote,
};

use crate::support::*;

fn evaluate<const N: usize>(frame: &DataFrame, columns: [Column; N]) -> Vec<String> {
    rows(&frame.select(columns).unwrap())
}

fn one_row() -> DataFrame {
    sql(
        "select 7 as n, 'Abc' as s, int(null) as none, array(1, 2, 3) as a, map('k', 1) as m, named_struct('x', 1, 'y', 2) as t",
    )
}

#[test]
fn operators_and_methods() {
    let (n, s, row) = (col("n"), col("s"), one_row());
    assert_eq!(
        evaluate(&row, [&n + 1, 1 - n.clone(), &n * &n, &n / 2, &n % 4, -n.clone()]),
        ["8|-6|49|3.5|3|-7"]
    );
    let tests = [
        n.gt(6) & n.le(6),
        n.lt(7) | n.ge(7),
        !n.ne(7),
        n.eq(col("none")),
        col("none").eq_null_safe(Literal::NULL),
        n.between(7, 9),
    ];
    assert_eq!(evaluate(&row, tests), ["false|true|true|NULL|true|true"]);
    let text = [
        s.eq("s"),
        s.like("A_c"),
        s.ilike("a%"),
        s.rlike("b."),
        s.starts_with("A"),
        s.ends_with("A"),
        s.contains("b"),
        s.substr(2, 1),
        s.is_in(["x", "Abc"]),
    ];
    assert_eq!(evaluate(&row, text), ["false|true|true|true|true|false|true|b|true"]);
    let others = [
        n.bitwise_and(2),
        n.bitwise_or(8),
        n.bitwise_xor(1),
        n.is_null(),
        n.is_not_null(),
        n.is_nan(),
        n.cast("decimal(3, 1)"),
        s.try_cast("int"),
    ];
    assert_eq!(evaluate(&row, others), ["2|15|6|false|true|false|7.0|NULL"]);
    let nested = [
        col("a").get_item(1),
        col("m").get_item("k"),
        col("t").get_field("y"),
        col("t").with_field("z", 3).drop_field("x"),
    ];
    assert_eq!(evaluate(&row, nested), ["2|1|2|{y: 2, z: 3}"]);
    let choice = f::when(n.lt(5), "low").when(n.lt(9), "middle");
    assert_eq!(
        evaluate(&row, [choice.otherwise("high"), f::when(n.lt(5), 1), expr("n * 2") + 1]),
        ["middle|NULL|15"]
    );
    assert_eq!(
        row.select([col("absent")]).unwrap_err().error_class(),
        Some("UNRESOLVED_COLUMN.WITH_SUGGESTION")
    );
}

#[test]
fn constants_keep_their_type_and_value_as_columns_and_as_parameters() {
    let moment = DateTime::from_timestamp_micros(-1).unwrap();
    let cases = [
        (lit(i64::MIN), "bigint|-9223372036854775808"),
        (lit(-1_i8), "tinyint|-1"),
        (lit(u64::MAX), "decimal(20,0)|18446744073709551615"),
        (lit(Decimal { unscaled: -5, scale: 3 }), "decimal(3,3)|-0.005"),
        (lit(f64::NAN), "double|NaN"),
        (lit(0.1_f32), "float|0.1"),
        (lit("'; drop -- \\ \" ${spark.master} :x ? 😀"), "string|'; drop -- \\ \" ${spark.master} :x ? 😀"),
        (lit(vec![0_u8, 255]), "binary|00ff"),
        (lit(None::<i32>), "int|NULL"),
        (lit(NaiveDate::from_ymd_opt(1500, 1, 2)), "date|1500-01-02"),
        (lit(moment), "timestamp|1969-12-31T23:59:59.999999Z"),
        (lit(moment.naive_utc()), "timestamp_ntz|1969-12-31T23:59:59.999999"),
        (lit(TimeDelta::milliseconds(1500)), "interval day to second|PT1.5S"),
    ];
    for (constant, expected) in cases {
        assert_eq!(evaluate(&one_row(), [f::type_of(&constant), constant.clone()]), [expected]);
        assert_eq!(
            rows(&spark().sql_named("select typeof(:v), :v", [("v", &constant)]).unwrap()),
            [expected]
        );
        assert_eq!(
            rows(&spark().sql_positional("select typeof(?), ?", [&constant, &constant]).unwrap()),
            [expected]
        );
    }
    assert_fails(one_row().select([lit(TimeDelta::nanoseconds(1))]), &["microseconds"]);
    assert_fails(one_row().select([lit(Decimal { unscaled: i128::MAX, scale: 0 })]), &["38 digits"]);
    assert_eq!(
        spark().sql_named("select :other", [("v", 1)]).unwrap_err().error_class(),
        Some("UNBOUND_SQL_PARAMETER")
    );
}

#[test]
fn any_text_can_be_an_identifier() {
    let name = "odd.`name` from x";
    let frame = one_row().select([col("n").alias(name)]).unwrap();
    assert_eq!(evaluate(&frame, [col(quote(name))]), ["7"]);
    assert_eq!(
        rows(
            &spark()
                .sql_named("select identifier(:c) from (select 5 as `a b`)", [("c", quote("a b"))])
                .unwrap()
        ),
        ["5"]
    );
}

#[test]
fn lambdas() {
    let arrays = [
        f::transform("a", |x| f::aggregate(f::filter("a", |y| y.le(&x)), 0, |sum, y| sum + y * &x)),
        f::exists("a", |x| x.gt(2)),
        f::forall("a", |x| x.gt(2)),
        f::zip_with("a", f::reverse("a"), |x, y| x - y),
    ];
    assert_eq!(evaluate(&one_row(), arrays), ["[1, 6, 18]|true|false|[-2, 0, 2]"]);
    let maps = [
        f::map_filter("m", |_, value| value.gt(1)),
        f::transform_keys("m", |key, _| f::upper(key)),
        f::transform_values("m", |_, value| value + col("n")),
        f::map_zip_with("m", "m", |_, left, right| left + right),
    ];
    assert_eq!(evaluate(&one_row(), maps), ["{}|{K: 1}|{k: 8}|{k: 2}"]);
}

#[test]
fn functions_tell_names_from_constants() {
    let calls = [
        f::concat_ws("s", ["s", "s"]),
        f::locate("b", "s", 1),
        f::round(lit(2.345), 1),
        f::if_else(col("n").gt(1), "n", "s"),
        f::struct_of(["n"]),
        f::log(7, "n"),
    ];
    assert_eq!(evaluate(&one_row(), calls), ["AbcsAbc|2|2.3|n|{n: 7}|1.0"]);
    assert_eq!(evaluate(&one_row(), [f::posexplode("a").aliases(["at", "element"])]), ["0|1", "1|2", "2|3"]);
    assert_eq!(
        evaluate(&one_row(), [f::count("*"), f::count_distinct(["n", "s"]), f::sum_distinct("n")]),
        ["1|1|7"]
    );
}

#[test]
fn deep_expressions_work_on_a_small_stack_up_to_the_limit() {
    let check = || {
        let sum = |terms| (0..terms).fold(lit(0), |sum, _| sum + col("id"));
        assert_eq!(evaluate(&spark().range(1..2).unwrap(), [sum(500)]), ["500"]);
        assert_fails(one_row().select([sum(200_000)]), &["2000 levels"]);
        assert_fails(
            one_row().select([(0..60).fold(col("n"), |doubled, _| &doubled + &doubled)]),
            &["1000000 terms"],
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
}

/// Walking the earlier operands again for each one would take minutes.
#[test]
fn a_session_decodes_a_long_list_of_operands_in_one_pass() {
    let listed = spark().range(0..10).unwrap().filter(col("id").is_in(7..200_000_i64)).unwrap();
    assert_eq!(rows(&listed), ["7", "8", "9"]);
}

#[test]
fn functions_match_the_engines_registry() {
    let registry: BTreeSet<_> = rows(&sql("show system functions")).into_iter().collect();
    let declared = f::signatures();
    for (name, parameters) in &declared {
        if !registry.contains(*name) {
            assert!(!spark_is_at_least("4.3"), "Spark has no function {name}");
        } else if let Err(error) =
            one_row().select([call_function(name, parameters.iter().map(|_| lit("1")))])
        {
            assert!(
                !error.error_class().unwrap_or_default().starts_with("WRONG_NUM_ARGS"),
                "{name}: {error}"
            );
        }
    }
    let listed = include_str!("functions_left_out.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(str::split_whitespace);
    let covered: BTreeSet<_> = listed.chain(declared.iter().map(|(name, _)| *name)).collect();
    assert_eq!(registry.iter().filter(|name| !covered.contains(name.as_str())).collect::<Vec<_>>(), [""; 0]);
}
