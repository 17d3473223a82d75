//! `reduce_by_key` and `reduce`.

use std::{cell::Cell, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::sorted;
use crate::support::*;

#[allow(dead_code)]
#[path = "../../../../examples/flights_per_carrier.rs"]
mod example;

#[test]
fn the_example_counts_flights_per_carrier() {
    let expected = [("AA", 10), ("B6", 18), ("DL", 8), ("UA", 14), ("WN", 7)];
    assert_eq!(
        example::flights_per_carrier(spark()).unwrap(),
        expected.map(|(code, count)| (code.to_owned(), count))
    );
}

#[test]
fn values_are_combined_by_key_in_order() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut pair = |_| ((random.u16(..5000), random.bool().then_some(true)), random.alphabetic().to_string());
    let pairs: Vec<_> = (0..30_000).map(&mut pair).collect();
    let mut expected = BTreeMap::<_, String>::new();
    pairs.iter().for_each(|(key, value)| expected.entry(*key).or_default().push_str(value));

    let joined =
        spark().parallelize_into(pairs, 3).unwrap().reduce_by_key(|left, right| left + &right).unwrap();
    assert_eq!(sorted(joined.collect().unwrap()), expected.into_iter().collect::<Vec<_>>());
    // The steps on each side of the shuffle are fused with its halves.
    let plan = joined.map(|(_, text)| text).to_dataframe().unwrap().explain().unwrap();
    assert_eq!(plan.matches("RustStep").count(), 2, "{plan}");
    assert_eq!(joined.filter(|_| false).reduce_by_key(|left, _| left).unwrap().count().unwrap(), 0);
}

#[test]
fn combining_holds_only_part_of_a_large_partition() {
    thread_local!(static HELD: Cell<i64> = const { Cell::new(0) });

    #[derive(Serialize, Deserialize)]
    struct Megabyte(ByteBuf);

    impl Drop for Megabyte {
        fn drop(&mut self) {
            HELD.set(HELD.get() - 1);
        }
    }

    // Two keys whose lists grow, so that the number of keys says nothing.
    let pairs = spark().parallelize_into(0..80, 1).unwrap().map_partitions(|numbers| {
        HELD.set(0);
        Ok(numbers.map(|number| {
            assert!(HELD.replace(HELD.get() + 1) < 70, "the table holds too much");
            (number % 2, vec![(number, Megabyte(vec![0; 1 << 20].into()))])
        }))
    });
    let lists = pairs.reduce_by_key(|left, right| left.into_iter().chain(right).collect()).unwrap();
    let numbers = lists.map(|(_, list)| list.iter().map(|(number, _)| *number).collect::<Vec<u8>>());
    assert_eq!(
        sorted(numbers.collect().unwrap()),
        [0, 1].map(|first| (first..80).step_by(2).collect::<Vec<_>>())
    );
}

#[test]
fn reduce_keeps_order_in_one_stage_or_a_tree() {
    let letters =
        spark().parallelize_into(('a'..='h').map(String::from), 8).unwrap().filter(|letter| letter != "c");
    let bracket = |left, right| format!("({left}{right})");
    assert_eq!(letters.reduce(bracket).unwrap().unwrap(), "((((((ab)d)e)f)g)h)");
    assert_eq!(letters.tree_reduce(3, bracket).unwrap().unwrap(), "(((ab)d)((ef)(gh)))");
    assert_fails(letters.tree_reduce(0, bracket), &["at least 1"]);
    assert_eq!(spark().parallelize(0..0).unwrap().reduce(i32::max).unwrap(), None);
}

#[test]
fn many_partitions_make_a_tree_unasked() {
    // Sixteen groups of at most 17, where one stage would chain all 257.
    let leaves = spark().parallelize_into([(1, 0); 257], 257).unwrap();
    let (count, height) =
        leaves.reduce(|left, right| (left.0 + right.0, 1 + i32::max(left.1, right.1))).unwrap().unwrap();
    assert_eq!((count, height), (257, 16 + 15));
}
