//! What can be saved without a metastore.

use sparkbridge::SaveMode::*;

use super::*;

pub fn write(_: &str) {
    // A file that names no metastore.
    write_hive_site(&[("hive.exec.compress.output", "false")]);
    let builder = || builder().conf_dir(path("conf"));
    assert_fails(builder().metastore("").connect(), &["thrift://HOST:PORT"]);
    assert_fails(builder().metastore("thrift://127.0.0.1:1").warehouse(path("both")).connect(), &["use one"]);

    let spark = builder().config("spark.sql.catalogImplementation", "hive").connect().unwrap();
    assert_fails(spark.sql("create table lost stored as orc as select 1 n"), &[".warehouse("]);
    spark.stop().unwrap();

    let spark = builder().connect().unwrap();
    assert_eq!(spark.conf("spark.sql.catalogImplementation").unwrap().unwrap(), "in-memory");
    refusals(&spark);
    paths(&spark);
    jdbc(&spark);
    assert_working_directory_is_empty();
}

fn refusals(spark: &Spark) {
    run(spark, "create temporary view passing as select 1 n");
    for statement in [
        "create table lost (n int) using orc",
        "create table lost using parquet as select 1 n",
        "create table lost like passing using parquet",
        "create table lost (n int) using noop",
        "create view lost as select 1 n",
    ] {
        assert_fails(spark.sql(statement), &["would be lost", ".warehouse("]);
    }
    for mode in [ErrorIfExists, Append, Overwrite, Replace, Ignore] {
        assert_fails(writer(spark, "select 1 n", mode).save_as_table("lost"), &[".warehouse("]);
    }
    assert_fails(spark.catalog().create_table("lost").schema("n int").create(), &[".warehouse("]);
    let ticks = spark.read_stream().format("rate").load_source().unwrap();
    let stream = ticks.write_stream().option("checkpointLocation", path("checkpoint").display());
    assert_fails(stream.to_table("lost"), &[".warehouse("]);
    assert!(!spark.catalog().table_exists("lost").unwrap());
}

fn paths(spark: &Spark) {
    let (days, whole) = (path("days"), path("whole"));
    let by_day = |query, mode| writer(spark, query, mode).partition_by(["day"]);
    by_day("select * from values (1, 1), (2, 2) t(n, day)", Overwrite).parquet(&days).unwrap();
    by_day("select 20 n, 2 day", Overwrite).parquet(&days).unwrap();
    for mode in [Append, Overwrite] {
        assert_fails(writer(spark, "select 3 n, 3 day", mode).parquet(&days), &["by [day]", "by []"]);
        assert_fails(by_day("select 3 n, 3 day", mode).json(&days), &["parquet", "json"]);
    }
    let failing = format!("select {FAILING} n, 1 day from range(1)");
    assert_fails(by_day(&failing, Replace).parquet(&days), &["no value"]);
    assert_eq!(show(spark.read().parquet(&days)), "1|1 20|2");
    by_day("select 3 n, 3 day", Replace).parquet(&days).unwrap();
    assert_eq!(show(spark.read().parquet(&days)), "3|3");

    writer(spark, "select 1 n", Overwrite).orc(&whole).unwrap();
    assert_fails(by_day("select 3 n, 3 day", Overwrite).orc(&whole), &["by []", "by [day]"]);
    assert_fails(writer(spark, &failing, Overwrite).orc(&whole), &["no value"]);
    let from_itself = spark.read().orc(&whole).unwrap().select([col("n") + 1]).unwrap();
    from_itself.write().mode(Overwrite).orc(&whole).unwrap();
    assert_eq!(show(spark.read().orc(&whole)), "2");
    // This committer moves each task's files at once, so the old ones must go first.
    let early =
        by_day("select 4 n, 3 day", Replace).option("mapreduce.fileoutputcommitter.algorithm.version", 2);
    early.parquet(&days).unwrap();
    assert_eq!(show(spark.read().parquet(&days)), "4|3");
}

fn jdbc(spark: &Spark) {
    let url = format!("jdbc:derby:{};create=true", path("derby").display());
    let read = || spark.read().jdbc(&url, "prices");
    writer(spark, "select 1 n, nullif('é', '') word, 2.50 price", ErrorIfExists)
        .jdbc(&url, "prices")
        .unwrap();
    writer(spark, "select 0.25 price, string(null) word, 2 n", Append).jdbc(&url, "prices").unwrap();
    assert_fails(writer(spark, "select 1 n", ErrorIfExists).jdbc(&url, "prices"), &["already exists"]);
    let failing = format!("select {FAILING} n from range(1)");
    assert_fails(writer(spark, &failing, Overwrite).jdbc(&url, "prices"), &["no value"]);
    assert_eq!(show(read()), "1|é|2.50 2|NULL|0.25");
    let from_itself = read().unwrap().filter(col("n").eq(1)).unwrap();
    from_itself.write().mode(Overwrite).jdbc(&url, "prices").unwrap();
    assert_eq!(show(read()), "1|é|2.50");
    // The database rejects only the last partition's row.
    let too_long = "select int(id) n, repeat('é', int(id)) word, 1.00 price from range(1, 4, 1, 3)";
    let narrow = |mode| writer(spark, too_long, mode).option("createTableColumnTypes", "word varchar(2)");
    assert_fails(narrow(Replace).jdbc(&url, "app.prices"), &["truncation"]);
    assert_fails(writer(spark, "select array(1) list", Replace).jdbc(&url, "prices"), &["JDBC type"]);
    let too_large = "select int(id) n, 'é' word, id * 4.00 price from range(1, 4, 1, 3)";
    assert_fails(writer(spark, too_large, Overwrite).jdbc(&url, "prices"), &["outside the range"]);
    assert_eq!(show(read()), "1|é|2.50");
    writer(spark, "select true other", Replace).jdbc(&url, "prices").unwrap();
    assert_eq!(show(read()), "true");
    writer(spark, "select true other from range(0)", Overwrite).jdbc(&url, "prices").unwrap();
    assert_eq!(show(read()), "");
    let tables = "(select tablename from sys.systables where tabletype = 'T') t";
    assert_eq!(show(spark.read().jdbc(&url, tables)), "PRICES");
}
