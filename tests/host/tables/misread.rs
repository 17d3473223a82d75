//! Hive tables that Spark alone would misread or damage.

use std::fs;

use super::{server::Server, *};

pub fn check(spark: &Spark, server: &mut Server) {
    subdirectories(spark);
    headers(spark);
    transactions(spark, server);
}

fn put(file: &str, text: &str) {
    fs::create_dir_all(path(file).parent().unwrap()).unwrap();
    fs::write(path(file), text).unwrap();
}

fn location(directory: &str) -> String {
    format!("location '{}'", path(directory).display())
}

fn subdirectories(spark: &Spark) {
    for (format, stored) in [("csv", "textfile"), ("orc", "orc"), ("parquet", "parquet")] {
        let places = ["p=1/HIVE_UNION_SUBDIR_1", "p=1/2/deeper", "p=1/.hive-staging", "p=2"];
        for (n, place) in places.into_iter().enumerate() {
            let writer = writer(spark, &format!("select {n} n"), SaveMode::ErrorIfExists);
            writer.format(format).save(path(format).join(place)).unwrap();
        }
        let (whole, part) = (location(format), location(&format!("{format}/p=1")));
        run(
            spark,
            &format!(
                "create external table flat_{format} (n int) stored as {stored} {part};
                 create external table split_{format} (n int) partitioned by (p int) stored as {stored} {whole}"
            ),
        );
        spark.catalog().recover_partitions(&format!("split_{format}")).unwrap();
        assert_eq!(show(spark.sql(&format!("select n from flat_{format} where n < 9"))), "0 1", "{format}");
        assert_eq!(show(spark.table(&format!("split_{format}"))), "0|1 1|1 3|2", "{format}");
        assert_eq!(show(spark.sql(&format!("select n from split_{format} where p = 1"))), "0 1", "{format}");
    }
    run(
        spark,
        "create view over_nested as select (select count(*) from flat_orc) a, count(*) b from split_parquet",
    );
    assert_eq!(show(spark.table("over_nested")), "2|3");

    // The planner still sees the size of the partitions that are read.
    let costs = spark.sql("select * from split_orc where p = 1").unwrap().explain_as("cost").unwrap();
    assert!(!costs.contains("EiB"), "{costs}");

    // Nothing says whether a subdirectory belongs to one of Spark's own tables.
    run(spark, &format!("create table unsure (n int) using orc {}", location("orc/p=1")));
    assert_fails(spark.table("unsure").unwrap().count(), &["p=1/2/deeper", "recursiveFileLookup"]);
    for (choice, rows) in [(true, "0 1"), (false, "")] {
        run(spark, &format!("alter table unsure set serdeproperties ('recursiveFileLookup' = '{choice}')"));
        spark.catalog().refresh_table("unsure").unwrap();
        assert_eq!(show(spark.table("unsure")), rows);
    }

    fs::rename(path("orc/p=1/2"), path("orc/p=1/delta_0000001_0000001_0000")).unwrap();
    spark.catalog().refresh_table("split_orc").unwrap();
    assert_fails(spark.table("split_orc").unwrap().count(), &["ACID", "delta_0000001"]);
    // Partitions that the query does not read are not looked at.
    assert_eq!(show(spark.sql("select n from split_orc where p = 2")), "3");
}

fn headers(spark: &Spark) {
    put("lines/p=1/a.txt", "title\nword\na\nb\nend\n");
    put("lines/p=1/short.txt", "title\n");
    put("lines/p=2/b.txt", "title\nword\nc\nend\n");
    let (whole, part) = (location("lines"), location("lines/p=1"));
    run(
        spark,
        &format!(
            "create external table titled (word string) stored as textfile {part}
               tblproperties ('skip.header.line.count' = '1');
             create external table framed (word string) partitioned by (p int)
               row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde' stored as textfile {whole}
               tblproperties ('skip.header.line.count' = '2', 'skip.footer.line.count' = '1');
             msck repair table framed"
        ),
    );
    assert_eq!(show(spark.table("titled")), "a b end word");
    assert_eq!(show(spark.table("framed")), "a|1 b|1 c|2");
    assert_eq!(show(spark.sql("select word from framed where p = 2")), "c");
    let chosen = "select word from framed where p > 0 and p = (select max(id) from range(3))";
    assert_eq!(show(spark.sql(chosen)), "c");
    // Splits of a few bytes each.
    spark.set_conf("mapreduce.job.maps", 12).unwrap();
    assert_eq!(show(spark.table("titled")), "a b end word");
    assert_eq!(show(spark.table("framed")), "a|1 b|1 c|2");
    spark.set_conf("mapreduce.job.maps", 1).unwrap();
    assert_fails(spark.sql("insert into titled values ('lost')"), &["default.titled", "header"]);
}

fn transactions(spark: &Spark, server: &mut Server) {
    run(
        spark,
        "create table full_acid (n int) stored as orc;
         create table insert_only (n int) partitioned by (p int) stored as textfile;
         create view over_acid as select 1 where exists (select * from full_acid);
         create table buckets (n int) clustered by (n) into 4 buckets stored as orc",
    );
    server.command("set full_acid transactional=true");
    server.command("set insert_only TRANSACTIONAL=TRUE transactional_properties=insert_only");
    for table in ["full_acid", "insert_only", "over_acid"] {
        assert_fails(spark.table(table), &["ACID"]);
        assert_fails(spark.sql(&format!("with t as (select * from {table}) select * from t")), &["ACID"]);
    }
    for statement in [
        "insert into full_acid values (1)",
        "insert overwrite insert_only values (1, 1)",
        "create table copied using orc as select * from full_acid",
        "truncate table full_acid",
        "alter table insert_only add partition (p = 1)",
    ] {
        assert_fails(spark.sql(statement), &["ACID"]);
    }
    assert_fails(writer(spark, "select 1 n", SaveMode::Append).save_as_table("full_acid"), &["ACID"]);
    assert_eq!(spark.catalog().list_columns("full_acid").unwrap().len(), 1);
    assert!(spark.catalog().list_tables(None).unwrap().iter().any(|table| table.name == "insert_only"));

    assert_eq!(show(spark.table("buckets")), "");
    assert_fails(writer(spark, "select 1 n", SaveMode::Append).insert_into("buckets"), &["Hive's buckets"]);
}
