//! Scalar functions in each place that an expression can stand.

use sparkbridge::Udf;

use super::{calling, sorted};
use crate::support::*;

/// Fails on zero, as `60 div x` does under ANSI rules.
fn share() -> Udf {
    spark().udf(|x: i64| 60_i64.checked_div(x).ok_or("the guard let a zero through")).unwrap()
}

/// `{f}(x)` must give what the built-in `div(60, x)` gives. `t` has a zero, and `u` has none.
#[track_caller]
fn assert_as_built_in(by_batch: bool, queries: &[&str]) {
    let tables = "with t as (select id, id % 3 as k, nullif(id, 4) as n from range(0, 7, 1, 1)),
        u as (select id, id % 2 as k from range(1, 6, 1, 1))";
    for query in queries.iter().map(|query| format!("{tables} {query}")) {
        let frame = calling(&[("f", &share())], &query).unwrap_or_else(|error| panic!("{query}: {error}"));
        let built_in = sql(&query.replace("{f}(", "`div`(60, "));
        assert_eq!(sorted(&frame), sorted(&built_in), "{query}");
        assert!(!by_batch || !frame.explain().unwrap().contains("by_row"), "{}", frame.explain().unwrap());
    }
}

#[test]
fn in_each_operator() {
    assert_as_built_in(
        true,
        &[
            "select {f}({f}(id) + 1), {f}({f}(id)), {f}(2) from u where {f}(id) > 12",
            "select {f}(k + 1), sum({f}(id)), {f}(count(*)), count(distinct {f}(id)) from u group by {f}(k + 1) having {f}(max(id)) > 1",
            "select id, sum({f}(id)) over (partition by {f}(k + 1) order by {f}(id)) from u order by {f}(id) limit 3",
            "select * from t left join u on t.id * 10 = {f}(u.id) join u v on {f}(t.id + v.id) = 12",
            "select * from t, u where t.id * 10 = {f}(u.id) and t.id < u.id",
            "select id, (select max({f}(v.id)) from u v where v.k = t.k), {f}((select max(id) from u)) from t
             where id * 10 in (select {f}(id) from u)",
            "select explode(array({f}(id), 1)) from u",
        ],
    );
}

#[test]
fn a_guard_keeps_rows_from_the_function_and_its_arguments() {
    assert_as_built_in(
        true,
        &[
            "select if(id = 0, -1, {f}(id)), case when n > 4 then 0 when n > 0 then {f}(n) when id = 0 then 1 else {f}(id) end,
                id > 0 and {f}(2 * id) > 10, id = 0 or {f}(-id) < -20, coalesce(if(id = 0, 7, null), {f}(id)),
                if(id > 99, {f}(0 * id), 1) from t",
            "select if(id > 0, {f}(if(assert_true(id > 0) is null, id, 0)), 0), if(id > 0 and {f}(id) < 60, {f}(id - 1), 0) from t",
            "select id from t where id <> 0 and {f}(id) < 60 and {f}(id - 1) > 12",
            "select sum({f}(id)) filter (where id > 0), if(min(id) > 0, {f}(min(id)), -1) from t group by k",
        ],
    );
}

#[test]
fn in_transform_and_filter_the_elements_form_batches() {
    assert_as_built_in(
        true,
        &[
            "select transform(if(id = 2, null, array(n, 0, 2)), (x, i) -> if(x = 0, -i, {f}({f}(x) + i + k))),
                if(id > 0, filter(transform(slice(array(id, 5), 1, int(k)), x -> {f}(x)), x -> {f}(x) > 2), null) from t",
            "select transform(sort_array(collect_list(id)), x -> {f}(x + k)) from u group by k",
            "select sum(aggregate(transform(sequence(1, id * 700), x -> {f}(x % 60 + 1) * x), 0L, (a, x) -> a + x)) from u",
        ],
    );
}

#[test]
fn where_no_batch_can_form_it_runs_by_row() {
    let chain =
        (0..16).map(|step| format!("when {{f}}(id - {step}) = 60 then {step}")).collect::<Vec<_>>().join(" ");
    assert_as_built_in(
        false,
        &[
            "select transform(array(id, 2), x -> transform(array(1), y -> {f}(x + y))), aggregate(array(1, 2), id, (a, x) -> {f}(a + x)) from t",
            "select * from t full join u on {f}(t.id + u.id) = 12",
            "select id from t where exists (select 1 from u where {f}(t.id + u.id) = 12)",
            "select if(rand(1) < 0.5, {f}(id), -1), if(id in (select k from t), 0, {f}(id)) from u",
            "select exists(x, y -> {f}(y) = 30) from values (array(1, 2)) as v(x)",
            &format!("select case {chain} end from u"),
        ],
    );
}

#[test]
fn in_a_view_a_cache_and_a_write() {
    let (directory, ids) = (tempfile::tempdir().unwrap(), sql("select * from range(1, 4, 1, 1)"));
    let cached = ids.select([share().call(["id"]).alias("id")]).unwrap().cache().unwrap();
    let twice = cached.select([share().call(["id"]).alias("id")]).unwrap();
    let joined = over(&twice, "select a.id from {} a join {} b on a.id = b.id + 1");
    joined.write().parquet(directory.path().join("t")).unwrap();
    assert_eq!(sorted(&spark().read().parquet(directory.path().join("t")).unwrap()), ["2", "3"]);
    cached.unpersist().unwrap();
}

#[test]
fn over_files_it_sees_partition_columns_and_keeps_file_names() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("t").to_string_lossy().into_owned();
    sql("select id, id % 3 + 1 as p from range(0, 9, 1, 1)")
        .write()
        .partition_by(["p"])
        .parquet(&path)
        .unwrap();
    let query = format!(
        "select sum({{f}}(id + 1)), count_if(contains(file, 'p=' || p)) from
        (select *, if({{f}}(id + 1) > 0, input_file_name(), '') as file from parquet.`{path}` where {{f}}(p) > 20 and id >= 0)"
    );
    let frame = calling(&[("f", &share())], &query).unwrap();
    assert_eq!(rows(&frame), ["132|6"], "{}", frame.explain().unwrap());
}
