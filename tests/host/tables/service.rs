//! A metastore service, shared with stock Spark.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use sparkbridge::TableKind;

use super::{server::Server, *};

const HOME: &str = "home";
/// Each has partitions 1 and 2.
const PARTITIONED: [&str; 4] = ["hive_text", "hive_orc", "hive_parquet", "spark_parquet"];

pub fn share(role: &str) {
    if role == HOME {
        let query = "select reflect('java.lang.System', 'getenv', 'SPARK_HOME')";
        return print!("{}", value(&builder().connect().unwrap(), query));
    }
    let home = text(&run_again(HOME).stdout);
    let mut server = Server::start(home.clone().into());
    write_hive_site(&[("hive.metastore.uris", &server.uri), ("hive.exec.dynamic.partition.mode", "strict")]);
    let from_conf = || builder().conf_dir(path("conf"));
    // On a cluster, since executors skip headers and commit files.
    let spark = from_conf().master("local-cluster[1,2,1024]").connect().unwrap();
    assert_unreachable(&spark, &server);

    server.command("start");
    server.spark_sql(&stock_tables());
    for table in PARTITIONED {
        assert_eq!(show(spark.table(table)), "1|one|1 2|two|2", "{table}");
    }
    server.command("stop");
    assert_unreachable(&spark, &server);
    assert_fails(spark.table("hive_orc"), &[&server.uri]);
    assert_eq!(value(&spark, "select 42"), "42");
    server.command("start");

    overwrite_one_partition(&spark);
    misread::check(&spark, &mut server);
    run(&spark, "create database ours");
    let location = spark.catalog().get_database("ours").unwrap().location.unwrap();
    assert!(location.ends_with("/served/ours.db"), "{location}");
    let ours = || writer(&spark, "select 7 n, 'seven' word, 'x' part", SaveMode::ErrorIfExists);
    ours().partition_by(["part"]).save_as_table("ours.partitioned").unwrap();
    ours().format("orc").bucket_by(2, ["n"]).sort_by(["word"]).save_as_table("ours.bucketed").unwrap();
    ours().format("hive").partition_by(["part"]).save_as_table("ours.text").unwrap();
    spark.stop().unwrap();

    let tables = [&PARTITIONED[..], &["ours.partitioned", "ours.bucketed", "ours.text"]].concat();
    let script: Vec<_> = tables.iter().map(|table| format!("select * from {table} order by n")).collect();
    let printed = server.spark_sql(&script.join(";"));
    let rows: Vec<_> = printed.lines().filter(|line| line.contains('\t')).collect();
    assert_eq!(rows, [["1\tone\t1", "20\tnew\t2"].repeat(4), vec!["7\tseven\tx"; 3]].concat());

    // The builder outranks the file, and the client may come from jars of its own.
    let version = entries(&Path::new(&home).join("jars"))
        .iter()
        .find_map(|jar| Some(jar.strip_prefix("hive-metastore-")?.strip_suffix(".jar")?.to_owned()));
    write_hive_site(&[]);
    let chosen = from_conf().metastore(&server.uri);
    let spark =
        chosen.clone().metastore_version(version.unwrap(), [format!("{home}/jars/*")]).connect().unwrap();
    assert_eq!(spark.catalog().list_partitions("hive_orc").unwrap().len(), 2);
    spark.stop().unwrap();
    let spark = chosen.metastore_version("3.1.3", [path("no jars/*")]).connect().unwrap();
    assert!(spark.table("hive_orc").is_err());
    assert_working_directory_is_empty();
}

fn stock_tables() -> String {
    let external = path("external").display().to_string();
    let columns = "(n int, word string) partitioned by (part int)";
    let mut script = format!(
        "create table hive_text {columns} row format delimited fields terminated by ',' stored as textfile;
         create external table hive_orc {columns} stored as orc location '{external}';
         create table hive_parquet {columns} stored as parquet;
         create table spark_parquet (n int, word string, part int) using parquet partitioned by (part);
         set hive.exec.dynamic.partition.mode=nonstrict;"
    );
    for table in PARTITIONED {
        script += &format!("insert into {table} values (1, 'one', 1), (2, 'two', 2);");
    }
    script
}

fn assert_unreachable(spark: &Spark, server: &Server) {
    let start = Instant::now();
    let error = assert_fails(spark.catalog().table_exists("hive_orc"), &["cannot reach", &server.uri]);
    assert!(matches!(error, Error::Metastore(ref message) if message.len() < 200), "{error:?}");
    // Hive's own timeout is ten minutes.
    assert!(start.elapsed() < Duration::from_secs(120));
}

fn overwrite_one_partition(spark: &Spark) {
    for table in PARTITIONED {
        let storage = col("col_name").is_in(["Type", "Provider", "Location", "Serde Library"]);
        let definition =
            || show(spark.sql(&format!("describe extended {table}")).unwrap().filter(storage.clone()));
        let before = definition();
        writer(spark, "select 2 part, 'new' word, 20 n", SaveMode::Overwrite).insert_into(table).unwrap();
        assert_eq!(show(spark.table(table)), "1|one|1 20|new|2", "{table}");
        assert_eq!(definition(), before);
    }
    assert_eq!(spark.catalog().get_table("hive_orc").unwrap().kind, TableKind::External);
    let files = entries(&path("external/part=2"));
    let written = files.iter().find(|name| name.starts_with("part-")).unwrap();
    assert!(fs::read(path("external/part=2").join(written)).unwrap().starts_with(b"ORC"));
    assert_eq!(spark.conf("spark.sql.sources.partitionOverwriteMode").unwrap().unwrap(), "STATIC");
}
