//! Transformations of frames.

use sparkbridge::functions as f;

use crate::support::*;

fn sales() -> DataFrame {
    sql(
        "select * from values ('a', 1, 10), ('a', 2, 20), ('b', 1, 5), ('b', 1, 5), (null, 2, null) as t(shop, day, amount)",
    )
}

#[track_caller]
fn assert_rows(frame: sparkbridge::Result<DataFrame>, expected: &str) {
    let mut found = rows(&frame.unwrap());
    found.sort();
    assert_eq!(found.join(" "), expected);
}

#[test]
fn projections() {
    let frame = sales()
        .with_columns([("day", col("day") + 1), ("new", lit(0))])
        .unwrap()
        .with_column_renamed("SHOP", "store")
        .unwrap();
    assert_eq!(frame.drop(["amount", "absent"]).unwrap().columns().unwrap(), ["store", "day", "new"]);
    assert_rows(frame.filter(col("amount").gt(5)).unwrap().select_expr(["day * 2"]), "4 6");
    assert_eq!(
        sales().to_df(["x", "y", "z"]).unwrap().with_column("w", col("x")).unwrap().columns().unwrap(),
        ["x", "y", "z", "w"]
    );
    assert_fails(sales().with_column_renamed("absent", "x"), &["absent"]);
}

#[test]
fn sorting_and_slicing() {
    let sorted = |key: Column| rows(&sales().order_by([key]).unwrap().select(["amount"]).unwrap()).join(" ");
    let amount = col("amount");
    assert_eq!(
        [amount.asc(), amount.asc_nulls_last(), amount.desc(), amount.desc_nulls_first()].map(sorted),
        ["NULL 5 5 10 20", "5 5 10 20 NULL", "20 10 5 5 NULL", "NULL 20 10 5 5"]
    );
    assert_rows(sales().order_by([amount.desc()]).unwrap().offset(1).unwrap().limit(1), "a|1|10");
    assert_eq!(
        rows(&sql("select * from range(0, 4, 1, 2)").sort_within_partitions([col("id").desc()]).unwrap()),
        ["1", "0", "3", "2"]
    );
}

#[test]
fn joins() {
    let (left, right) =
        (spark().range(1..3).unwrap(), sql("select * from values (2L, 'x'), (3L, 'y') as t(id, tag)"));
    let kinds = [
        (JoinType::Inner, "2|x"),
        (JoinType::Left, "1|NULL 2|x"),
        (JoinType::Right, "2|x 3|y"),
        (JoinType::Full, "1|NULL 2|x 3|y"),
        (JoinType::Semi, "2"),
        (JoinType::Anti, "1"),
    ];
    for (how, expected) in kinds {
        assert_rows(left.join_using(&right, ["id"], how), expected);
    }
    let joined = left
        .join(&right.hint("merge").unwrap(), (left.col("id") + 1).eq(right.col("id")), JoinType::Inner)
        .unwrap();
    assert!(joined.explain().unwrap().contains("SortMergeJoin"));
    assert_rows(joined.select([right.col("id") * 10 + left.col("id")]), "21 32");
    assert_rows(joined.drop([right.col("id")]), "1|x 2|y");
    assert_eq!(left.cross_join(&right).unwrap().count().unwrap(), 4);
}

#[test]
fn self_joins() {
    let ids = unchanged(&spark().range(0..3).unwrap());
    let (a, b) = (ids.alias("a").unwrap(), ids.alias("b").unwrap());
    assert_rows(a.join(&b, col("a.id").lt(col("b.id")), JoinType::Inner), "0|1 0|2 1|2");
    let later = ids.filter(col("id").gt(0)).unwrap();
    assert_fails(ids.join(&later, ids.col("id").lt(later.col("id")), JoinType::Inner), &["ambiguous"]);
}

#[test]
fn set_operations() {
    let (left, right) =
        (sql("select * from values (1), (1), (2) t(n)"), sql("select * from values (1), (3) t(n)"));
    assert_rows(left.union(&right), "1 1 1 2 3");
    assert_rows(left.intersect(&right), "1");
    assert_rows(left.intersect_all(&left), "1 1 2");
    assert_rows(left.subtract(&right), "2");
    assert_rows(left.except_all(&right), "1 2");
    assert_rows(left.distinct(), "1 2");
    assert_eq!(sales().drop_duplicates(["day"]).unwrap().count().unwrap(), 2);
    assert_rows(sql("select 1 a, 2 b").union_by_name(&sql("select 4 b, 3 a")), "1|2 3|4");
    assert_rows(sql("select 1 a").union_by_name_allowing_missing(&sql("select 4 b")), "1|NULL NULL|4");
}

#[test]
fn grouping() {
    let (known, total) = (sales().drop_na(["shop"]).unwrap(), || [f::sum("amount")]);
    assert_rows(sales().group_by(["shop"]).count(), "NULL|1 a|2 b|2");
    assert_rows(sales().agg([f::max("amount"), f::avg("amount")]), "20|10.0");
    assert_rows(
        known.rollup(["shop", "day"]).agg(total()),
        "NULL|NULL|40 a|1|10 a|2|20 a|NULL|30 b|1|10 b|NULL|10",
    );
    assert_eq!(known.cube(["shop", "day"]).agg(total()).unwrap().count().unwrap(), 8);
    let wide = known.group_by(["shop"]).pivot("day", [1, 2]).agg(total()).unwrap();
    assert_eq!(wide.columns().unwrap(), ["shop", "1", "2"]);
    assert_rows(wide.unpivot(["shop"], ["1", "2"], "day", "amount"), "a|1|10 a|2|20 b|1|10 b|2|NULL");
    assert_rows(known.crosstab("shop", "day"), "a|1|1 b|2|0");
    assert_eq!(rows(&known.select(["amount"]).unwrap().describe().unwrap())[..2], ["count|4", "mean|10.0"]);
    assert_fails(sales().agg([]), &["at least one"]);
}

#[test]
fn windows() {
    let frame = sql("select * from values (1), (2), (4), (7) t(n)");
    let ordered = Window::new().order_by(["n"]);
    let columns = [
        f::row_number().over(&Window::new().partition_by([col("n") % 2]).order_by([col("n").desc()])),
        f::lag("n", 1).over(&ordered),
        f::sum("n").over(&ordered.clone().rows_between(FrameBound::Preceding(1), FrameBound::CurrentRow)),
        f::sum("n").over(&ordered.range_between(FrameBound::Following(1), FrameBound::Unbounded)),
        f::sum("n").over(&Window::new()),
    ];
    assert_rows(
        frame.select([col("n")].into_iter().chain(columns)),
        "1|2|NULL|1|13|14 2|2|1|3|11|14 4|1|2|6|7|14 7|1|4|11|NULL|14",
    );
}

#[test]
fn filling_nulls_never_rounds() {
    let frame = sql("select * from values (1, double('nan'), 'kept'), (null, null, null) t(n, `x.y`, s)");
    assert_rows(frame.fill_na(["n", "x.y"], 0.5), "0.5|0.5|NULL 1.0|0.5|kept");
    assert_rows(frame.drop_na(["x.y"]), "");
}

#[test]
fn sampling_and_partitioning() {
    let ids = spark().range(0..1000).unwrap();
    let sampled = |seed| longs(&ids.sample(0.1, seed).unwrap().collect().unwrap());
    assert!(sampled(1) == sampled(1) && sampled(1) != sampled(2) && (50..150).contains(&sampled(1).len()));
    assert!(ids.sample_with_replacement(3.0, 1).unwrap().count().unwrap() > 2000);

    let per_partition = |frame: sparkbridge::Result<DataFrame>, aggregate: Column| {
        let numbered = frame.unwrap().with_column("part", f::spark_partition_id()).unwrap();
        numbered.group_by(["part"]).agg([aggregate]).unwrap().drop(["part"])
    };
    assert_rows(per_partition(ids.repartition(4), f::count("*")), "250 250 250 250");
    assert_rows(per_partition(ids.coalesce(1), f::count("*")), "1000");
    assert_rows(per_partition(ids.repartition_by(5, [lit(1)]), f::count("*")), "1000");
    assert_rows(
        per_partition(
            ids.repartition_by_range(2, ["id"]),
            (f::max("id") - f::min("id") + 1).eq(f::count("*")),
        ),
        "true true",
    );
}
