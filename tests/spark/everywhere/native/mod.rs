//! Rust functions in expressions and over groups.

mod aggregates;
mod placement;
mod scalars;
mod tables;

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
