//! Arrow types that Spark lacks convert without loss, or are refused.

use std::{
    ptr::NonNull,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
};

use sparkbridge::arrow::{
    buffer::{Buffer, NullBuffer},
    compute::cast,
};

use crate::support::*;

#[track_caller]
fn assert_becomes(column: ArrayRef, spark_type: &str, expected: &[&str]) {
    let frame = upload(&batch([("c", column)]));
    let expected: Vec<_> = expected.iter().map(|value| format!("{spark_type}|{value}")).collect();
    assert_eq!(rows(&over(&frame, "select typeof(c), c from {}")), expected);
}

#[track_caller]
fn assert_refused(column: ArrayRef, reason: &str) {
    let error = assert_fails(spark().create_dataframe(batch([("risky", column)])), &["`risky", reason]);
    assert!(matches!(error, Error::Conversion { .. }));
}

#[test]
fn other_layouts_of_text_and_bytes() {
    let text =
        array(StringArray::from(vec![Some("skipped"), Some("long enough to leave a view"), None, Some("")]));
    let dictionary = DataType::Dictionary(DataType::UInt8.into(), DataType::LargeUtf8.into());
    let runs = DataType::RunEndEncoded(
        Field::new("run_ends", DataType::Int32, false).into(),
        Field::new("values", DataType::Utf8, true).into(),
    );
    for layout in [DataType::Utf8View, DataType::LargeUtf8, dictionary, runs] {
        assert_becomes(
            cast(&text, &layout).unwrap().slice(1, 3),
            "string",
            &["long enough to leave a view", "NULL", ""],
        );
    }
    let bytes = array(BinaryArray::from(vec![Some(&[0, 255][..]), None]));
    for layout in [DataType::BinaryView, DataType::LargeBinary, DataType::FixedSizeBinary(2)] {
        assert_becomes(cast(&bytes, &layout).unwrap(), "binary", &["00ff", "NULL"]);
    }
}

#[test]
fn other_layouts_of_lists() {
    let lists = array(ListArray::from_iter_primitive::<UInt8Type, _, _>([
        Some([Some(0), Some(0)]),
        Some([Some(255), None]),
        None,
    ]));
    let item = Arc::new(Field::new("element", DataType::UInt8, true));
    for layout in [
        DataType::LargeList(item.clone()),
        DataType::FixedSizeList(item.clone(), 2),
        DataType::ListView(item.clone()),
        DataType::LargeListView(item),
    ] {
        assert_becomes(
            cast(&lists, &layout).unwrap().slice(1, 2),
            "array<smallint>",
            &["[255, NULL]", "NULL"],
        );
    }
}

#[test]
fn numbers_widen() {
    assert_becomes(array(UInt16Array::from(vec![u16::MAX])), "int", &["65535"]);
    assert_becomes(array(UInt32Array::from(vec![u32::MAX])), "bigint", &["4294967295"]);
    assert_becomes(array(UInt64Array::from(vec![u64::MAX])), "decimal(20,0)", &["18446744073709551615"]);
    assert_becomes(cast(&Float32Array::from(vec![1.5]), &DataType::Float16).unwrap(), "float", &["1.5"]);
    assert_becomes(
        array(Decimal32Array::from(vec![-125]).with_precision_and_scale(5, 2).unwrap()),
        "decimal(5,2)",
        &["-1.25"],
    );
    assert_becomes(
        array(Decimal128Array::from(vec![12]).with_precision_and_scale(2, -3).unwrap()),
        "decimal(5,0)",
        &["12000"],
    );
    let huge = |value| array(Decimal256Array::from(vec![value]).with_precision_and_scale(60, 1).unwrap());
    assert_becomes(huge(i256::from(15)), "decimal(38,1)", &["1.5"]);
    assert_refused(huge(i256::from_i128(10_i128.pow(38))), "");
    assert_refused(
        array(Decimal128Array::from(vec![1 << 70]).with_precision_and_scale(5, 0).unwrap()),
        "more than 5 digits",
    );
}

#[test]
fn time_units_change_exactly() {
    assert_becomes(
        array(TimestampNanosecondArray::from(vec![-1000])),
        "timestamp_ntz",
        &["1969-12-31T23:59:59.999999"],
    );
    assert_becomes(
        array(TimestampSecondArray::from(vec![60]).with_timezone("Asia/Tokyo")),
        "timestamp",
        &["1970-01-01T00:01:00Z"],
    );
    assert_becomes(array(Date64Array::from(vec![-86_400_000])), "date", &["1969-12-31"]);
    assert_becomes(array(DurationMillisecondArray::from(vec![1500])), "interval day to second", &["PT1.5S"]);
    assert_becomes(
        array(IntervalDayTimeArray::from(vec![IntervalDayTime::new(2, 1)])),
        "interval",
        &["2 days 0.001000000 secs"],
    );

    assert_refused(array(TimestampNanosecondArray::from(vec![0, 1001])), "1001");
    assert_refused(array(TimestampSecondArray::from(vec![i64::MAX])), "out of Spark's range");
    assert_refused(array(Date64Array::from(vec![1])), "finer");
    assert_refused(array(DurationNanosecondArray::from(vec![1])), "finer");
    assert_refused(array(Time64NanosecondArray::from(vec![1])), "6 decimals");
    assert_refused(array(Time32SecondArray::from(vec![86_400])), "time of day");
    assert_refused(
        array(IntervalMonthDayNanoArray::from(vec![IntervalMonthDayNano::new(0, 0, 1)])),
        "microseconds",
    );
    assert_refused(
        array(ListArray::from_iter_primitive::<TimestampNanosecondType, _, _>([Some([Some(1)])])),
        "risky.item",
    );
}

#[test]
fn values_under_nulls_do_not_count() {
    let lossy = array(TimestampNanosecondArray::from(vec![1, 1000]));
    let fields = vec![Field::new("t", lossy.data_type().clone(), false)];
    let hidden = StructArray::new(fields.into(), vec![lossy], Some(NullBuffer::from(vec![false, true])));
    assert_becomes(array(hidden), "struct<t:timestamp_ntz>", &["NULL", "{t: 1970-01-01T00:00:00.000001}"]);
}

#[test]
fn unions_are_refused() {
    let mut union = UnionBuilder::new_dense();
    union.append::<Int32Type>("a", 1).unwrap();
    assert_refused(array(union.build().unwrap()), "Spark has no type");
}

#[test]
fn batches_must_agree() {
    let one = |name| (name, array(Int32Array::from(vec![name_code(name)])));
    fn name_code(name: &str) -> i32 {
        name.as_bytes()[0].into()
    }
    let frame = spark().create_dataframe([batch([one("a"), one("b")]), batch([one("b"), one("a")])]).unwrap();
    assert_eq!(rows(&frame), ["97|98", "97|98"]);
    let error =
        assert_fails(spark().create_dataframe([batch([one("a")]), batch([one("b")])]), &["`a` is missing"]);
    assert!(matches!(error, Error::SchemaMismatch { .. }));
    assert_fails(spark().create_dataframe(Vec::<RecordBatch>::new()), &["new_empty"]);
    assert_eq!(upload(&batch([one("a")]).slice(0, 0)).count().unwrap(), 0);
}

#[test]
fn spark_reads_an_upload_in_place_and_lets_go_of_it() {
    let memory = Arc::new([AtomicI64::new(1), AtomicI64::new(2)]);
    // SAFETY: the buffer keeps `memory` alive, and it is written only while no query runs.
    let buffer =
        unsafe { Buffer::from_custom_allocation(NonNull::from(&*memory).cast(), 16, memory.clone()) };
    upload(&batch([("n", array(Int64Array::new(buffer.into(), None)))]))
        .create_temp_view("in_place")
        .unwrap();
    assert_eq!(rows(&sql("select sum(n) from in_place")), ["3"]);
    memory[1].store(41, Ordering::SeqCst);
    assert_eq!(rows(&sql("select sum(n) from in_place")), ["42"]);

    sql("drop view in_place");
    eventually("the upload is released", || Arc::strong_count(&memory) == 1);
}
