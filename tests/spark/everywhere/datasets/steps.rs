//! Sources, transformations and actions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sparkbridge::{Dataset, Decimal, Steps, Stored, chrono::NaiveDate};

use super::sorted;
use crate::support::*;

#[test]
fn adjacent_steps_are_one_plan_node() {
    #[derive(Deserialize)]
    struct Bounds {
        lo: i64,
        hi: i64,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Named {
        name: String,
    }
    /// Neither serde nor `Send`: it never leaves the task.
    struct Local(std::rc::Rc<i64>);

    fn numbers(bounds: &DataFrame) -> Dataset<impl Steps<Item = Local> + use<>> {
        let all = bounds.to_dataset().unwrap().flat_map(|bounds: Bounds| bounds.lo..bounds.hi);
        all.filter(|number| number % 2 == 0).map(|number| Local(number.into()))
    }
    let numbers = numbers(&sql("select id * 3 + 3 HI, id * 3 lo, '' other from range(0, 3000, 1, 2)"));
    let named = (numbers.filter_with(&3, |step: &i64, number| Ok(*number.0 % step == 0)).unwrap())
        .map_with(&"n".to_owned(), |prefix, number| Ok(format!("{prefix}{}", number.0)))
        .unwrap()
        .map_partitions(|names| Ok(names.map(|name| Named { name })));

    let frame = named.to_dataframe().unwrap();
    let plan = frame.explain().unwrap();
    assert_eq!(plan.matches("RustStep").count(), 1, "{plan}");
    assert!(plan.contains(&format!("flat_map at {}", file!())), "{plan}");
    let expected: Vec<_> = (0..9000).step_by(6).map(|number| Named { name: format!("n{number}") }).collect();
    assert_eq!(frame.collect_as::<Named>().unwrap(), expected);
    assert_eq!(numbers.count().unwrap(), 4500);
}

#[test]
fn any_serde_value_is_an_element() {
    #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
    enum Tree {
        Empty,
        Leaf(u128, Decimal, NaiveDate, f32),
        Node {
            #[serde(default, skip_serializing_if = "Option::is_none")]
            label: Option<String>,
            children: BTreeMap<(i8, char), Tree>,
        },
    }
    fn tree(random: &mut fastrand::Rng, depth: u8) -> Tree {
        match random.u8(..=depth.min(2)) {
            0 => Tree::Leaf(
                random.u128(..),
                Decimal { unscaled: random.i64(..).into(), scale: 30 },
                NaiveDate::MIN,
                random.f32(),
            ),
            1 => Tree::Empty,
            _ => Tree::Node {
                label: random.bool().then(|| random.char(..).into()),
                children: (0..3)
                    .map(|_| ((random.i8(..), random.char(..)), tree(random, depth - 1)))
                    .collect(),
            },
        }
    }
    let mut random = fastrand::Rng::with_seed(3);
    let trees: Vec<_> = (0..2000).map(|_| tree(&mut random, 5)).collect();
    let copies = spark().parallelize(trees.clone()).unwrap().map(|tree| tree);
    assert_eq!(copies.collect().unwrap(), trees);
    assert_fails(copies.to_dataframe(), &["Tree", "hold no data"]);
    assert_fails(spark().parallelize([(1, vec![Some(None::<i8>)])]), &["Some(None)"]);
}

#[test]
fn lists_are_cut_into_even_ordered_partitions() {
    let parts = |length: u32, partitions| {
        let list = spark().parallelize_into(0..length, partitions).unwrap();
        list.map_partitions(|part| Ok([part.collect::<Vec<_>>()])).collect().unwrap()
    };
    assert_eq!(parts(7, 3), [vec![0, 1, 2], vec![3, 4], vec![5, 6]]);
    assert_eq!(parts(1, 2), [vec![0], vec![]]);
    assert_fails(spark().parallelize_into([1], 0), &["from 1 to 100000"]);
}

#[test]
fn stored_datasets_loop_join_and_move() {
    let mut numbers: Dataset<Stored<u32>> = spark().parallelize(0..30_000).unwrap();
    for step in [1, 2] {
        numbers = numbers.map_with(&step, |step, number| Ok(number + step)).unwrap().stored().unwrap();
    }
    let both = numbers.union(&spark().parallelize([0, 1]).unwrap().map(|small| small + 1)).unwrap();
    assert!(both.stream().unwrap().map(Result::unwrap).eq((3..30_003).chain(1..3)));

    let few = spark().parallelize_into(0..9, 1).unwrap().repartition(3).unwrap();
    let parts = few.map_partitions(|part| Ok([part.collect::<Vec<u8>>()])).collect().unwrap();
    assert_eq!(parts.iter().map(Vec::len).collect::<Vec<_>>(), [3, 3, 3]);
    assert!(sorted(parts.concat()).into_iter().eq(0..9));
}

#[test]
fn an_endless_dataset_gives_its_first_elements() {
    let endless = spark().parallelize([5_u64, 0]).unwrap().flat_map(|start| start..);
    assert_eq!(endless.take(3).unwrap(), [5, 6, 7]);
    for _ in 0..3 {
        assert_eq!(rows(&endless.to_dataframe().unwrap().limit(1).unwrap()), ["5"]);
    }
    let short = spark().parallelize_into(0..3, 3).unwrap();
    assert_eq!(short.stream().unwrap().next().unwrap().unwrap(), 0);
    assert_eq!(short.take(2).unwrap(), [0, 1]);
}

#[test]
fn a_parallel_map_keeps_order_and_spreads_out() {
    let squares =
        spark().parallel_map(0..3_i64, |number| Ok((number * number, Task::current()?.partition_id())));
    assert_eq!(squares.unwrap(), [(0, 0), (1, 1), (4, 2)]);
    let repeat = |text: &String, times: usize| Ok(text.repeat(times));
    let expected: Vec<_> = (0..50).map(|times| "é".repeat(times)).collect();
    assert_eq!(spark().parallel_map_with(0..50, &"é".to_owned(), repeat).unwrap(), expected);
    assert!(spark().parallel_map_with([], &String::new(), repeat).unwrap().is_empty());
}
