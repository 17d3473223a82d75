//! Each kind of value, there and back.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use sparkbridge::{
    Decimal, FixedDecimal, batch_to_rows,
    chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc},
    rows_to_batch, schema_of,
};

use super::{ddl, round_trip};
use crate::support::*;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Cabin {
    First,
    Coach,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Wait(TimeDelta);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Leg {
    day: NaiveDate,
    cabin: Cabin,
    stops: Vec<Option<String>>,
    window: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Trip {
    id: u64,
    small: (i8, u8, Option<u32>, f32, char),
    leg: Option<Leg>,
    legs: BTreeMap<String, Vec<Leg>>,
    at: DateTime<Utc>,
    local: Option<NaiveDateTime>,
    wait: Option<Wait>,
    taxi: Duration,
    fare: FixedDecimal<38, 10>,
    tax: Option<rust_decimal::Decimal>,
    photo: Vec<u8>,
    #[serde(with = "serde_bytes")]
    scan: Option<Vec<u8>>,
    corner: [f64; 2],
    pair: (i64, i32),
}

fn trips(seed: u64, count: usize) -> Vec<Trip> {
    fastrand::seed(seed);
    fn maybe<T>(value: T) -> Option<T> {
        fastrand::bool().then_some(value)
    }
    fn some<T>(make: impl Fn() -> T) -> impl Iterator<Item = T> {
        (0..fastrand::u8(..3)).map(move |_| make())
    }
    let text = || some(|| fastrand::char(..)).collect::<String>();
    let time =
        || DateTime::from_timestamp_micros(fastrand::i64(-1 << 62..1 << 62) >> fastrand::u8(..40)).unwrap();
    let leg = || Leg {
        day: time().date_naive(),
        cabin: [Cabin::First, Cabin::Coach][fastrand::usize(..2)],
        stops: some(|| maybe(text())).collect(),
        window: fastrand::bool(),
    };
    let trip = |_| Trip {
        id: fastrand::u64(..),
        small: (
            fastrand::i8(..),
            fastrand::u8(..),
            maybe(fastrand::u32(..)),
            fastrand::f32(),
            fastrand::char(..),
        ),
        leg: maybe(leg()),
        legs: some(|| (text(), some(leg).collect())).collect(),
        at: time(),
        local: maybe(time().naive_utc()),
        wait: maybe(Wait(TimeDelta::microseconds(fastrand::i64(..)))),
        taxi: Duration::from_micros(fastrand::u64(..1 << 63)),
        fare: FixedDecimal { unscaled: fastrand::i128(..) % 10_i128.pow(fastrand::u32(..=38)) },
        tax: maybe(rust_decimal::Decimal::new(fastrand::i64(..), fastrand::u32(..=18))),
        photo: some(|| fastrand::u8(..)).collect(),
        scan: maybe(text().into_bytes()),
        corner: [fastrand::f64(), f64::INFINITY],
        pair: (fastrand::i64(..), fastrand::i32(..)),
    };
    (0..count).map(trip).collect()
}

#[test]
fn random_rows_survive_spark_with_the_derived_types() {
    let leg = "struct<day:date,cabin:string,stops:array<string>,window:boolean>";
    let expected = format!(
        "id decimal(20,0), small struct<_1:tinyint,_2:smallint,_3:bigint,_4:float,_5:string>, leg {leg}, \
         legs map<string,array<{leg}>>, at timestamp, local timestamp_ntz, wait interval day to second, \
         taxi interval day to second, fare decimal(38,10), tax decimal(38,18), photo binary, scan binary, \
         corner array<double>, pair struct<_1:bigint,_2:int>"
    );
    let frame = round_trip(&trips(1, 2500));
    assert_eq!(ddl(&frame), expected);
    assert_eq!(frame.schema().unwrap(), schema_of::<Trip>().unwrap());
    assert_eq!(ddl(&round_trip::<Trip>(&[])), expected);
}

#[test]
fn random_rows_survive_batches_and_their_slices() {
    for seed in 0..40 {
        let rows = trips(seed, seed as usize + 2);
        let batch = rows_to_batch(&rows).unwrap();
        assert_eq!(batch_to_rows::<Trip>(&batch).unwrap(), rows, "seed {seed}");
        assert_eq!(batch_to_rows::<Trip>(&batch.slice(1, rows.len() - 2)).unwrap(), rows[1..rows.len() - 1]);
    }
    let views =
        batch([("a", array(StringViewArray::from(vec!["x"]))), ("b", array(UInt8Array::from(vec![255])))]);
    assert_eq!(batch_to_rows::<(String, u8)>(&views).unwrap(), [("x".to_owned(), 255)]);
}

#[test]
fn extreme_numbers_are_exact() {
    let longs = sql("values (null), (-9223372036854775808L), (9007199254740993L)");
    assert_eq!(longs.collect_as::<Option<i64>>().unwrap(), [None, Some(i64::MIN), Some((1 << 53) + 1)]);
    assert_fails(longs.collect_as::<i64>(), &["`col1`", "null", "Option"]);

    let largest = "9999999999999999999999999999.9999999999";
    let frame = sql(&format!("select cast('{largest}' as decimal(38,10)) d"));
    assert_eq!(frame.collect_as::<Decimal>().unwrap()[0].to_string(), largest);
    assert_fails(frame.collect_as::<rust_decimal::Decimal>(), &["`d`", largest, "too many digits"]);
    let fixed: FixedDecimal<38, 10> = largest.parse().unwrap();
    assert_eq!(rows(&round_trip(&[fixed])), [largest]);
    assert_eq!(frame.filter(col("d").eq(lit(fixed))).unwrap().count().unwrap(), 1);

    let doubles = spark().create_dataframe([Some(f64::NAN), None, Some(-0.0)]).unwrap();
    assert_eq!(
        format!("{:?}", doubles.collect_as::<Option<f64>>().unwrap()),
        "[Some(NaN), None, Some(-0.0)]"
    );
    round_trip(&[(u64::MAX, 10_u128.pow(38) - 1, 1 - 10_i128.pow(38))]);
}

#[test]
fn decimals_print_and_parse_exactly() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let unscaled = random.i128(..) % 10_i128.pow(random.u32(..=38));
        let decimal = Decimal { unscaled, scale: random.u8(..=45) };
        let back: Decimal = serde_json::from_str(&serde_json::to_string(&decimal).unwrap()).unwrap();
        assert_eq!((back.unscaled, back.scale), (unscaled, decimal.scale));
    }
    assert_eq!("-1.50".parse::<Decimal>().unwrap(), Decimal { unscaled: -15, scale: 1 });
    for text in ["", "-", ".", "1e3", "1.2.3", "--1", " 1", &"1".repeat(39)] {
        assert_fails(text.parse::<Decimal>(), &["not a decimal"]);
    }
}

#[test]
fn times_mean_what_they_mean_to_spark() {
    type Times = (NaiveDate, DateTime<FixedOffset>, NaiveDateTime, TimeDelta);
    let literals = sql("select date'1500-02-28', timestamp'1969-12-31 23:59:59.999999Z', \
         timestamp_ntz'2024-03-10 02:30:00', interval '-1.5' second");
    let expected: Times = (
        "1500-02-28".parse().unwrap(),
        "1969-12-31T18:59:59.999999-05:00".parse().unwrap(),
        "2024-03-10T02:30:00".parse().unwrap(),
        TimeDelta::milliseconds(-1500),
    );
    assert_eq!(literals.collect_as::<Times>().unwrap(), [expected]);
    assert_eq!(
        one_batch(&spark().create_dataframe([expected]).unwrap()).columns(),
        one_batch(&literals).columns()
    );

    let noon = [NaiveTime::from_hms_micro_opt(12, 0, 0, 1).unwrap()];
    assert_eq!(batch_to_rows::<NaiveTime>(&rows_to_batch(&noon).unwrap()).unwrap(), noon);
    if spark_is_at_least("4.1") {
        assert_eq!(sql("select time'12:00:00.000001'").collect_as::<NaiveTime>().unwrap(), noon);
    }
}

#[test]
fn tuples_single_values_and_borrowed_text_are_rows() {
    let pairs = spark().create_dataframe(vec![("a", None::<i32>), ("", None)]).unwrap();
    assert_eq!(
        (ddl(&pairs).as_str(), rows(&pairs)),
        ("_1 string, _2 int", vec!["a|NULL".into(), "|NULL".into()])
    );
    assert_eq!(ddl(&round_trip(&[vec![1_i64], vec![]])), "value array<bigint>");
    assert_eq!(ddl(&round_trip(&[Some((1, true)), None])), "value struct<_1:int,_2:boolean>");
    assert_eq!(round_trip(&[(), ()]).count().unwrap(), 2);
    let loose = sql("select count(*), 1.5f, 2, null, array(), 7 from range(3)");
    let wanted =
        (3_usize, 1.5_f64, 2.0_f64, None::<String>, Vec::<Leg>::new(), Decimal { unscaled: 7, scale: 0 });
    assert_eq!(loose.collect_as::<(_, _, _, _, _, _)>().map(|rows| rows == [wanted]).ok(), Some(true));
}

#[test]
fn large_results_keep_their_order() {
    fn sendable<I: Iterator + Send + 'static>(stream: I) -> I {
        stream
    }
    let ids: Vec<i64> = (0..45_000).collect();
    let frame = spark().create_dataframe(&ids).unwrap();
    assert_eq!(frame.collect_as::<i64>().unwrap(), ids);
    let mut stream = sendable(frame.stream_as::<i64>().unwrap());
    assert_eq!(stream.next().unwrap().unwrap(), 0);
    assert_eq!(stream.next_rows().unwrap(), ids[1..1000]);
    assert_eq!(stream.map(Result::unwrap).collect::<Vec<_>>(), ids[1000..]);
}

#[test]
fn a_given_schema_replaces_the_derived_one() {
    #[derive(Serialize, Deserialize)]
    struct Sale {
        price: Decimal,
        units: i64,
    }
    let sale = |price: &str, units| [Sale { price: price.parse().unwrap(), units }];
    let create = |rows: &[Sale]| {
        spark().create_dataframe_with_schema("UNITS tinyint, note string, price decimal(5,2)", rows)
    };
    assert_eq!(rows(&create(&sale("12.5000", 3)).unwrap()), ["3|NULL|12.50"]);
    assert_fails(create(&sale("0.125", 3)), &["`price`", "0.125", "DECIMAL(5,2)"]);
    assert_fails(create(&sale("1000", 3)), &["`price`", "1000", "DECIMAL(5,2)"]);
    assert_fails(create(&sale("1", 128)), &["`UNITS`", "i64 128", "TINYINT"]);
    assert_fails(
        spark().create_dataframe_with_schema("price decimal(5,2)", &sale("1", 1)),
        &["`units`", "columns are"],
    );
    let named =
        spark().create_dataframe_with_schema("name string, day date", &[("a", "2024-02-29")]).unwrap();
    assert_eq!(ddl(&named), "name string, day date");
}

#[test]
fn functions_convert_batches_to_rows() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Square {
        square: i64,
    }
    let squares = spark().range(2..4).unwrap().map_batches(schema_of::<Square>().unwrap(), |batch| {
        let squares: Vec<_> =
            batch_to_rows(&batch)?.into_iter().map(|id: i64| Square { square: id * id }).collect();
        Ok(rows_to_batch(&squares)?)
    });
    assert_eq!(
        squares.unwrap().collect_as::<Square>().unwrap(),
        [Square { square: 4 }, Square { square: 9 }]
    );
}
