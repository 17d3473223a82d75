//! Saving to tables that exist.

use sparkbridge::{SaveMode::*, TableKind, Trigger};

use super::*;

pub fn check(spark: &Spark) {
    by_name(spark);
    overwrite(spark);
    replace(spark);
    buckets(spark);
    sessions(spark);
    streamed(spark);
}

fn by_name(spark: &Spark) {
    for (table, stored) in [("nested", "using parquet"), ("hive_nested", "stored as textfile")] {
        run(
            spark,
            &format!(
                "create table {table} (a int, b int, s struct<x: int, y: int>, l array<struct<x: int, y: int>>) {stored}"
            ),
        );
        let swapped = "named_struct('Y', 4, 'x', 3)";
        let query = format!("select array({swapped}) l, {swapped} s, 2 B, 1 a");
        writer(spark, &query, ErrorIfExists).insert_into(table).unwrap();
        writer(spark, &query, Append).save_as_table(table).unwrap();
        for (query, culprit) in [
            (format!("select array({swapped}) l, {swapped} s, 1 a"), "`b`"),
            (format!("select array({swapped}) l, {swapped} s, 1 a, 2 c"), "`b`"),
            (format!("select *, 5 extra from {table}"), "`extra`"),
            (format!("select a, b, l, named_struct('x', 3) s from {table}"), "`y`"),
            (format!("select a, b, l, named_struct('x', 3, 'y', 4, 'z', 5) s from {table}"), "`z`"),
            (format!("select 'one' a, b, l, s from {table}"), "`a`"),
        ] {
            assert_fails(writer(spark, &query, Overwrite).insert_into(table), &[culprit]);
        }
        assert_eq!(show(spark.table(table)), ["1|2|{x: 3, y: 4}|[{x: 3, y: 4}]"; 2].join(" "));
    }
    let missing = writer(spark, "select 1", Append).insert_into("none").unwrap_err();
    assert_eq!(missing.error_class(), Some("TABLE_OR_VIEW_NOT_FOUND"));
    assert_fails(writer(spark, "select 1", Append).insert_into("shop.cheap"), &["is a view"]);
    assert_fails(writer(spark, "select 1", Replace).save_as_table("shop.cheap"), &["is a view"]);
    assert_fails(writer(spark, "select 1", Ignore).insert_into("nested"), &["SaveMode::Append"]);
    let source = spark.table("nested").unwrap();
    assert_fails(source.write().overwrite_where("nested", lit(true)), &["Iceberg"]);
    assert_fails(source.merge_into("nested", lit(true)).when_matched(None).delete().merge(), &["Iceberg"]);
}

fn overwrite(spark: &Spark) {
    let days = |query: &str, mode| writer(spark, query, mode);
    let first = days("select * from values (1, 1), (2, 2) t(n, Day)", Overwrite).partition_by(["Day"]);
    let first = first.format("orc").option("path", path("days").display());
    first.clone().save_as_table("days").unwrap();
    first.clone().save_as_table("days").unwrap();
    assert_fails(first.save_as_table("namesake"), &["has files but no table"]);
    days("select 2 day, 20 n", Overwrite).save_as_table("days").unwrap();
    days("select day, n + 1 n from days where day = 2", Overwrite).insert_into("days").unwrap();
    days("select * from days where false", Overwrite).insert_into("days").unwrap();
    days("select 9 n, 9 day", Ignore).save_as_table("days").unwrap();
    let other = |mode| days("select 9 n, 1 day", mode);
    assert_fails(other(ErrorIfExists).save_as_table("days"), &["already exists"]);
    assert_fails(other(Overwrite).format("json").save_as_table("days"), &["[orc], not [json]", "Replace"]);
    assert_fails(other(Append).partition_by(["n"]).save_as_table("days"), &["[Day], not [n]"]);
    assert_fails(other(Append).option("path", path("else").display()).save_as_table("days"), &["location"]);
    assert_fails(
        other(Overwrite).option("partitionOverwriteMode", "static").insert_into("days"),
        &["Replace"],
    );
    let failing = format!("select {FAILING} n, 1 day from range(1)");
    assert_fails(days(&failing, Overwrite).insert_into("days"), &["no value"]);
    assert_eq!(show(spark.table("days")), "1|1 21|2");
    assert_eq!(show(spark.read().orc(path("days"))), "1|1 21|2");

    // SQL keeps Spark's meaning.
    assert_fails(spark.sql(&format!("insert overwrite days {failing}")), &["no value"]);
    assert_eq!(show(spark.table("days")), "1|1 21|2");
    run(spark, "insert overwrite days partition (day = 1) values (5)");
    assert_eq!(show(spark.table("days")), "21|2 5|1");
    run(spark, "insert overwrite days values (3, 3)");
    assert_eq!(show(spark.table("days")), "3|3");

    for (table, stored) in [("whole", "using json"), ("hive_whole", "stored as orc")] {
        run(spark, &format!("create table {table} {stored} as select 1 n, 1 day"));
        assert_fails(days(&failing, Overwrite).save_as_table(table), &["no value"]);
        assert_eq!(show(spark.table(table)), "1|1");
        days("select 2 day, 3 n", Overwrite).save_as_table(table).unwrap();
        assert_eq!(show(spark.table(table)), "3|2");
    }
}

fn replace(spark: &Spark) {
    let failing = format!("select {FAILING} n from range(1)");
    assert_fails(writer(spark, &failing, Replace).save_as_table("whole"), &["no value"]);
    assert_eq!(show(spark.table("whole")), "3|2");
    for (format, rows) in [("parquet", "x3|2"), ("hive", "xx3|2"), ("orc", "xxx3|2")] {
        let from_itself = writer(spark, "select concat('x', n) n, day Day from whole", Replace);
        from_itself.format(format).partition_by(["Day"]).save_as_table("whole").unwrap();
        assert_eq!(show(spark.table("whole")), rows);
    }
    let inside = writer(spark, "select 1 n", Replace).option("path", path("first/tables/whole").display());
    assert_fails(inside.save_as_table("whole"), &["managed table"]);
    assert!(!entries(&path("first/tables")).iter().any(|name| name.starts_with("replacement")));

    let in_place = writer(spark, "select n + 1 m from days", Replace).option("path", path("days").display());
    in_place.save_as_table("days").unwrap();
    assert_eq!([show(spark.table("days")), show(spark.read().parquet(path("days")))], ["4", "4"]);
    assert_eq!(spark.catalog().get_table("days").unwrap().kind, TableKind::External);
}

fn buckets(spark: &Spark) {
    let ids = |mode| writer(spark, "select id from range(4)", mode);
    ids(ErrorIfExists).bucket_by(2, ["id"]).sort_by(["id"]).save_as_table("hashed").unwrap();
    ids(Append).bucket_by(2, ["id"]).sort_by(["id"]).save_as_table("hashed").unwrap();
    ids(Append).insert_into("hashed").unwrap();
    assert_fails(ids(Append).bucket_by(3, ["id"]).save_as_table("hashed"), &["[2], not [3]"]);
    let counts = spark.table("hashed").unwrap().group_by(["id"]).count().unwrap();
    assert!(!counts.explain().unwrap().contains("Exchange"));
    assert_eq!(show(Ok(counts)), "0|3 1|3 2|3 3|3");
}

fn sessions(spark: &Spark) {
    let child = spark.new_session().unwrap();
    assert_eq!(show(spark.table("hive_whole")), "3|2");
    writer(&child, "select 4 n, 4 day", Append).insert_into("hive_whole").unwrap();
    assert_eq!(show(spark.table("hive_whole")), "3|2 4|4");
    run(&child, "insert into hive_whole values (5, 5)");
    assert_eq!(show(spark.table("hive_whole")), "3|2 4|4 5|5");
}

fn streamed(spark: &Spark) {
    let rows = spark.read_stream().schema("m int").parquet(path("days")).unwrap();
    let stream = rows.write_stream().option("checkpointLocation", path("checkpoint").display());
    stream.trigger(Trigger::AvailableNow).to_table("streamed").unwrap().await_termination().unwrap();
    let unseen = || writer(spark, "select 5 m", Append);
    assert_fails(unseen().insert_into("streamed"), &["a stream writes"]);
    assert_fails(unseen().parquet(path("first/tables/streamed")), &["a stream writes"]);
    assert_eq!(show(spark.table("streamed")), "4");
}
