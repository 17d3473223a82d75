//! What cannot be converted exactly is an error that names the column.

use std::{collections::HashMap, fmt::Debug, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sparkbridge::{
    Decimal, FixedDecimal,
    chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc},
    rows_to_batch, rows_to_batch_with_schema, schema_of,
};

use crate::support::*;

#[track_caller]
fn assert_unreadable<T: DeserializeOwned + Send + Debug>(query: &str, parts: &[&str]) {
    let error = assert_fails(sql(&format!("select {query}")).collect_as::<T>(), parts);
    assert!(matches!(error, Error::Conversion { .. }), "{error:?}");
}

#[test]
fn a_wrong_type_is_refused_even_with_no_rows() {
    assert_unreadable::<bool>("1 c where false", &["`c`", "INT as bool"]);
    assert_unreadable::<i64>("1.5d c where false", &["`c`", "DOUBLE as i64"]);
    assert_unreadable::<i64>("1.5 c where false", &["`c`", "DECIMAL(2,1) as i64"]);
    assert_unreadable::<f64>("1.5 c where false", &["DECIMAL(2,1) as f64"]);
    assert_unreadable::<f64>("1L c where false", &["BIGINT as f64"]);
    assert_unreadable::<f32>("1d c where false", &["DOUBLE as f32"]);
    assert_unreadable::<Option<String>>("current_date c where false", &["DATE as String"]);
    assert_unreadable::<NaiveDate>("now() c where false", &["TIMESTAMP as NaiveDate"]);
    assert_unreadable::<NaiveDateTime>("now() c where false", &["TIMESTAMP as NaiveDateTime"]);
    assert_unreadable::<Vec<HashMap<i32, i32>>>(
        "array(map(1, '')) c where false",
        &["`c.item.value`", "STRING as i32"],
    );
    assert_unreadable::<Vec<i32>>("map(1, '') c where false", &["MAP<INT, STRING> as Vec<i32>"]);
    assert_unreadable::<(i32, i32)>("1 a, 2 b, 3 c", &["(i32, i32) needs 2", "a INT, b INT, c INT"]);
    assert_unreadable::<i32>("1 a, 2 b", &["i32 needs 1", "a INT, b INT"]);
    assert_fails(sql("select 1 c").stream_as::<String>(), &["`c`", "INT as String"]);
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    #[derive(Debug, Deserialize)]
    enum Side {
        Left,
    }
    assert_unreadable::<i8>("128 c", &["`c`", "INT as i8", "128"]);
    assert_unreadable::<u64>("-1L c", &["`c`", "BIGINT as u64", "-1"]);
    assert_unreadable::<i64>("9223372036854775808 c", &["`c`", "9223372036854775808"]);
    assert_unreadable::<FixedDecimal<5, 1>>("1.25 c", &["`c`", "1.25", "DECIMAL(5,1)"]);
    assert_unreadable::<[i32; 2]>("array(1, 2, 3) c", &["`c`", "3 elements"]);
    assert_unreadable::<[u8; 2]>("X'010203' c", &["`c`", "3"]);
    assert_unreadable::<Side>("'Up' c", &["`c`", "Up", "Left"]);
    assert_unreadable::<Duration>("interval '-1' second c", &["`c`", "-1"]);
    assert_unreadable::<NaiveDate>("date_from_unix_date(2147483647) c", &["`c`", "range"]);
    assert_unreadable::<((i32, Vec<i32>),)>(
        "named_struct('a', 1, 'b', array(1, null)) c",
        &["`c.b.item`", "null"],
    );

    let stream = sql("values (1), (null), (3)").stream_as::<i32>().unwrap();
    assert_eq!(stream.map(Result::ok).collect::<Vec<_>>(), [Some(1), None]);
}

#[test]
fn a_value_that_spark_would_change_is_refused() {
    let nanos: DateTime<Utc> = DateTime::from_timestamp_nanos(1001);
    assert_fails(spark().create_dataframe([(1, nanos)]), &["`_2`", "TIMESTAMP", "finer than a microsecond"]);
    assert_fails(rows_to_batch(&["2016-12-31T23:59:60".parse::<NaiveDateTime>().unwrap()]), &["leap"]);
    assert_fails(rows_to_batch(&[TimeDelta::nanoseconds(-1)]), &["`value`", "finer"]);
    assert_fails(rows_to_batch(&[TimeDelta::MAX]), &["`value`", "range"]);
    assert_fails(rows_to_batch(&[i128::MAX]), &["`value`", "DECIMAL(38,0)"]);
    assert_fails(rows_to_batch(&[Decimal { unscaled: 1, scale: 19 }]), &["DECIMAL(38,18)", "FixedDecimal"]);
    assert_fails(rows_to_batch(&[FixedDecimal::<2, 1> { unscaled: 100 }]), &["10.0", "DECIMAL(2,1)"]);
    assert_fails(rows_to_batch(&[HashMap::from([(None::<i32>, 1)])]), &["`value.key`", "null"]);

    let column = |data_type| Schema::new(vec![Field::new("c", data_type, false)]);
    assert_fails(rows_to_batch_with_schema(&column(DataType::Float32), &[0.1]), &["`c`", "f64 0.1", "FLOAT"]);
    assert_fails(
        rows_to_batch_with_schema(&column(DataType::Float64), &[(1_i64 << 53) + 1]),
        &["`c`", "DOUBLE"],
    );
    assert_fails(rows_to_batch_with_schema(&column(DataType::Int32), &[1.0]), &["`c`", "f64", "INT"]);
    assert_fails(rows_to_batch_with_schema(&column(DataType::Boolean), &[1]), &["`c`", "i32", "BOOLEAN"]);
    assert_fails(
        rows_to_batch_with_schema(&column(DataType::Date32), &[DateTime::UNIX_EPOCH]),
        &["`c`", "DATE"],
    );
    assert_fails(rows_to_batch_with_schema(&column(DataType::Int32), &[None::<i32>]), &["`c`", "not null"]);
}

#[test]
fn types_without_columns_are_refused() {
    #[derive(Serialize, Deserialize)]
    struct Tree {
        left: Option<Box<Tree>>,
        others: Vec<Tree>,
    }
    #[derive(Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    #[derive(Serialize, Deserialize)]
    enum Figure {
        Point,
        Circle(f64),
    }
    #[derive(Serialize, Deserialize)]
    struct Open {
        #[serde(flatten)]
        rest: HashMap<String, i32>,
    }
    #[derive(Serialize, Deserialize)]
    struct Tagged {
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tags: Vec<i32>,
    }
    assert_fails(schema_of::<Tree>(), &["`left`", "Tree", "contains itself"]);
    assert_fails(schema_of::<Chain>(), &["Chain", "contains itself"]);
    assert_fails(schema_of::<(i32, Figure)>(), &["`_2`", "Figure", "hold no data"]);
    assert_fails(schema_of::<Open>(), &["Open", "flatten"]);
    assert_fails(schema_of::<Vec<serde_json::Value>>(), &["`value.item`", "Value"]);
    assert_fails(schema_of::<Option<Option<i32>>>(), &["same null"]);
    assert_fails(rows_to_batch(&[Tagged { tags: vec![] }]), &["`tags`", "leaves it out"]);
}
