//! Rust functions in expressions and over groups.

mod aggregates;
mod cogroups;
mod groups;
mod jobs;
mod placement;
mod scalars;
mod tables;
mod types;

use sparkbridge::Udf;

use crate::support::*;

/// Runs `query` with each `{name}` standing for that function.
fn calling(functions: &[(&str, &Udf)], query: &str) -> sparkbridge::Result<DataFrame> {
    let register = |query: String, (name, function): &(&str, &Udf)| {
        let unique = format!("{name}_{}", fastrand::u64(..));
        function.register(&unique).unwrap();
        query.replace(&format!("{{{name}}}"), &unique)
    };
    spark().sql(&functions.iter().fold(query.to_owned(), register))
}

fn sorted(frame: &DataFrame) -> Vec<String> {
    let mut rows = rows(frame);
    rows.sort();
    rows
}

/// A session that sorts any partition of more than one batch, as it would one too large for memory.
fn sorting_session() -> Spark {
    let session = spark().new_session().unwrap();
    session.set_conf("spark.sparkbridge.groups.maxBytes", 1).unwrap();
    session.set_conf("spark.sql.execution.arrow.maxRecordsPerBatch", 7).unwrap();
    session
}

fn one_long(value: usize) -> ArrayRef {
    array(Int64Array::from(vec![value as i64]))
}
