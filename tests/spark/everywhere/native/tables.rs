//! Table functions.

use super::calling;
use crate::support::*;

#[test]
fn it_gives_rows_in_select_from_and_lateral() {
    let words = spark().udtf(["word", "length"], |text: &str| {
        text.split_whitespace().map(|word| (word.to_owned(), word.len())).collect::<Vec<_>>()
    });
    let words = words.unwrap();
    let texts = "values (1, 'a bc'), (2, ''), (3, null) as t(id, text)";
    let selected = sql(&format!("select * from {texts}")).select([col("id"), words.call(["text"])]).unwrap();
    assert_eq!(rows(&selected.select(["id", "word", "length"]).unwrap()), ["1|a|1", "1|bc|2"]);

    let run = |query: &str| rows(&calling(&[("words", &words)], query).unwrap());
    assert_eq!(run("select word from {words}('x yz') where length = 2"), ["yz"]);
    assert_eq!(run(&format!("select id, w.word from {texts}, lateral {{words}}(text) w")), ["1|a", "1|bc"]);
    assert_eq!(
        run(&format!("select id, word from {texts} lateral view outer {{words}}(text) w")),
        ["1|a", "1|bc", "2|NULL", "3|NULL"]
    );
}

#[test]
fn many_rows_stay_with_their_call() {
    let count = spark().udtf_with(["n"], &100, |factor: &i64, id: i64| 0..id * factor).unwrap();
    let columnar = upload(&one_batch(&spark().range(0..40).unwrap()));
    let counted = columnar.select([col("id"), count.call(["id"])]).unwrap();
    assert_eq!(
        rows(&over(&counted, "select count(*), count_if(n >= id * 100), sum(id) from {}")),
        ["78000|0|2054000"]
    );
}

#[test]
fn failures_name_their_cause_and_place() {
    let one = sql("select 'x' as s from range(0, 1, 1, 1)");
    let whole = spark().udtf(["n"], |s: &str| s.parse::<i32>().map(|n| 0..n));
    let each = spark().udtf(["n"], |s: &str| [Ok(1), s.parse::<i32>()]);
    for function in [whole, each] {
        let failing = one.select([function.unwrap().call(["s"])]).unwrap();
        assert_fails(failing.collect(), &["invalid digit", "partition 0", &format!("udtf at {}", file!())]);
    }
    assert_fails(spark().udtf(["a", "b", "c"], || [(1, 2)]), &["3 column names"]);
}
