//! A catalog plugin's tables, in a session with no metastore.

use std::env;

use sparkbridge::SaveMode::*;

use super::*;

/// Iceberg is not published for every line. This one is, and `SPARKBRIDGE_TEST_ICEBERG_LINE` can name another.
const LINE: &str = "3.5";

pub fn check(sandbox: &Sandbox) {
    let line = env::var("SPARKBRIDGE_TEST_ICEBERG_LINE").unwrap_or_else(|_| LINE.to_owned());
    succeed(sandbox.command(&line).env_remove("SPARK_HOME"));
}

pub fn write(line: &str) {
    let scala = if line == "3.5" { "2.12" } else { "2.13" };
    let spark = builder()
        .spark_version(line)
        .packages([format!("org.apache.iceberg:iceberg-spark-runtime-{line}_{scala}:1.11.0")])
        .config("spark.jars.ivy", path("ivy").display())
        .config("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.lake.type", "hadoop")
        .config("spark.sql.catalog.lake.warehouse", path("lake").display())
        .connect()
        .unwrap();
    let table = "lake.shop.stock";
    let stock = || show(spark.table(table));
    let first = writer(&spark, "select * from values (1, 10, 'a'), (2, 20, 'b') t(id, n, day)", Overwrite);
    first.format("iceberg").partition_by(["day"]).save_as_table(table).unwrap();
    writer(&spark, "select 'c' day, 30 n, 3 id", Append).save_as_table(table).unwrap();
    writer(&spark, "select 'b' day, 21 n, 2 id", Overwrite).insert_into(table).unwrap();
    assert_fails(writer(&spark, "select 'b' day, 2 id", Append).insert_into(table), &["`n`"]);
    assert_eq!(stock(), "1|10|a 2|21|b 3|30|c");
    let later = writer(&spark, "select 4 id, 40 n, 'd' day", Append);
    later.overwrite_where(table, col("day").ge("c")).unwrap();
    assert_eq!(stock(), "1|10|a 2|21|b 4|40|d");

    merge(&spark, table);
    assert_eq!(stock(), "1|5|a 5|7|e 6|-1|f");

    let catalog = spark.catalog();
    catalog.set_current_catalog("lake").unwrap();
    catalog.set_current_database("shop").unwrap();
    assert_eq!(catalog.list_tables(None).unwrap(), [catalog.get_table(table).unwrap()]);
    assert!(catalog.list_columns("stock").unwrap()[2].is_partition);
    assert_fails(catalog.list_partitions("stock"), &["stock.partitions"]);
    writer(&spark, "select 'all new' word", Replace).save_as_table("stock").unwrap();
    assert_eq!(stock(), "all new");
    writer(&spark, "select 'none' word where false", Overwrite).insert_into("stock").unwrap();
    assert_eq!(stock(), "");
    assert_eq!(show(catalog.create_table("empty").format("iceberg").schema("n int").create()), "");
    catalog.set_current_catalog("spark_catalog").unwrap();
    let lost = writer(&spark, "select 1 n", Append).save_as_table("spark_catalog.default.lost");
    assert_fails(lost, &[".warehouse("]);
    assert_working_directory_is_empty();
}

fn merge(spark: &Spark, table: &str) {
    let rows = "select * from values (5, 1, 'a'), (0, 2, 'b'), (7, 5, 'e'), (-1, 6, 'f') t(n, id, day)";
    let changes = spark.sql(rows).unwrap().alias("changes").unwrap();
    let merge = || changes.merge_into(table, col("stock.id").eq(changes.col("id")));
    assert_fails(merge().merge(), &["needs a clause"]);
    assert_fails(
        merge().when_matched(None).delete().when_matched(None).update_all().merge(),
        &["never apply"],
    );
    merge()
        .when_matched(col("changes.n").eq(0))
        .delete()
        .when_matched(None)
        .update([("n", col("stock.n") + col("changes.n"))])
        .when_not_matched(col("changes.n").gt(0))
        .insert_all()
        .when_not_matched(None)
        .insert([("day", lit("new")), ("id", col("changes.id")), ("n", col("changes.n"))])
        .when_not_matched_by_source(None)
        .update([("n", lit(0))])
        .merge()
        .unwrap();
    assert_eq!(show(spark.table(table)), "1|15|a 4|0|d 5|7|e 6|-1|new");
    merge().when_matched(None).update_all().when_not_matched_by_source(None).delete().merge().unwrap();
}
