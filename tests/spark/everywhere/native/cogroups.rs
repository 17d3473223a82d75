//! `cogroup`.

use super::{one_long, sorted, sorting_session};
use crate::support::*;

#[test]
fn each_key_of_either_frame_is_one_call() {
    for session in [spark().clone(), sorting_session()] {
        let left = session.sql("select int(nullif(id % 4, 3)) as k, id from range(0, 100, 1, 2)").unwrap();
        let right = session
            .sql("select array(string(id)) as id, nullif(id % 3 + 2, 3) as j from range(0, 30, 1, 1)")
            .unwrap();
        let pairs = left.group_by(["k"]).cogroup(&right.group_by(["j"]));
        let sizes = pairs.gapply_with("k long, l long, r long", &10, |scale, key, left, right| {
            assert_eq!(
                (left.schema().field(0).name().as_str(), right.schema().field(1).name().as_str()),
                ("k", "j")
            );
            assert_eq!((left.num_columns(), left["id"].null_count(), right["id"].null_count()), (2, 0, 0));
            Ok(batch([
                ("k", key["k"].clone()),
                ("l", one_long(left.num_rows())),
                ("r", one_long(right.num_rows() * scale)),
            ]))
        });
        assert_eq!(sorted(&sizes.unwrap()), ["0|25|0", "1|25|0", "2|25|100", "4|0|100", "NULL|25|100"]);
    }
}

#[test]
fn a_frame_pairs_with_itself_but_not_with_unlike_keys() {
    let ids = upload(&one_batch(&spark().range(0..3).unwrap()));
    let pair = |keys: &[&str]| {
        ids.group_by(["id"]).cogroup(&ids.group_by(keys.iter().map(expr))).gapply(
            "l long, r long",
            |_, left, right| {
                let first =
                    |side: RecordBatch| array(Int64Array::from(vec![longs(&[side]).first().copied()]));
                Ok(batch([("l", first(left)), ("r", first(right))]))
            },
        )
    };
    assert_eq!(sorted(&pair(&["id + 1"]).unwrap()), ["0|NULL", "1|0", "2|1", "NULL|2"]);
    for unlike in [&["double(id)"][..], &["string(id)"], &["id", "id"]] {
        assert_fails(pair(unlike), &["cannot cogroup keys", "(BIGINT) and"]);
    }
}
