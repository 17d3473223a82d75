//! The 22 TPC-H queries in the DataFrame API, against PySpark's answers to the benchmark's own SQL.

mod data;
mod first_half;
mod pyspark;
mod second_half;

use sparkbridge::{Decimal, chrono::NaiveDate};

use crate::support::*;
use data::Tables;

type Answer = sparkbridge::Result<DataFrame>;
type Query = fn(&Tables) -> Answer;

#[test]
fn every_query_gives_pysparks_answer() {
    let directory = tempfile::tempdir().unwrap();
    let tables = Tables::generate(directory.path());
    let expected = pyspark::answers(directory.path());
    let queries = [first_half::QUERIES, second_half::QUERIES].concat();
    assert_eq!((queries.len(), expected.len()), (22, 22));
    for (number, (query, expected)) in (1..).zip(queries.into_iter().zip(expected)) {
        let answer = query(&tables).unwrap();
        assert!(!expected.rows.is_empty() && expected.rows != ["NULL"], "query {number} finds nothing");
        assert_eq!(answer.columns().unwrap(), expected.columns, "query {number}");
        assert_eq!(rows(&answer), expected.rows, "query {number}");
    }
}

/// An inner join on one pair of columns.
trait Link {
    fn link(&self, right: &DataFrame, left_key: &str, right_key: &str) -> Answer;
}

impl Link for DataFrame {
    fn link(&self, right: &DataFrame, left_key: &str, right_key: &str) -> Answer {
        self.join(right, col(left_key).eq(col(right_key)), JoinType::Inner)
    }
}

fn date(text: &str) -> Column {
    lit(text.parse::<NaiveDate>().unwrap())
}

fn decimal(unscaled: i128, scale: u8) -> Column {
    lit(Decimal { unscaled, scale })
}

/// From the first date until just before the second.
fn during(column: &str, from: &str, until: &str) -> Column {
    col(column).ge(date(from)) & col(column).lt(date(until))
}

fn discounted_price() -> Column {
    col("l_extendedprice") * (1 - col("l_discount"))
}

fn revenue() -> Column {
    functions::sum(discounted_price()).alias("revenue")
}

fn row_count() -> Column {
    functions::count(lit(1))
}

fn sum_where(condition: Column, value: Column) -> Column {
    functions::sum(functions::when(condition, value).otherwise(0))
}
