//! The catalog's calls.

use std::fs;

use sparkbridge::{Catalog, TableKind};

use super::*;

pub fn check(spark: &Spark) {
    describe(spark);
    views_and_caches(spark);
    other_writers(spark);
}

fn describe(spark: &Spark) {
    let catalog = spark.catalog();
    run(
        spark,
        "create database shop comment 'goods';
         create table shop.sales (id long comment 'key', price decimal(9, 2), Day string) using parquet
           partitioned by (Day) clustered by (id) into 2 buckets comment 'sold';
         insert into shop.sales values (1, 2.5, 'a/b=é'), (2, 1, null);
         create view shop.cheap as select * from shop.sales;
         create function shop.shout as 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';
         create temporary view passing as select 1",
    );
    assert_eq!(catalog.current_catalog().unwrap(), "spark_catalog");
    assert_eq!(catalog.list_catalogs().unwrap(), ["spark_catalog"]);
    let databases = catalog.list_databases().unwrap();
    assert_eq!(databases.iter().map(|database| &database.name).collect::<Vec<_>>(), ["default", "shop"]);
    assert_eq!(databases[1], catalog.get_database("shop").unwrap());
    assert_eq!(databases[1].location, Some(format!("file:{}", path("first/tables/shop.db").display())));
    assert_eq!(databases[1].description.as_deref(), Some("goods"));
    assert_eq!(["shop", "none"].map(|name| catalog.database_exists(name).unwrap()), [true, false]);
    assert_eq!(catalog.set_current_database("none").unwrap_err().error_class(), Some("SCHEMA_NOT_FOUND"));
    catalog.set_current_database("shop").unwrap();
    assert_eq!(catalog.current_database().unwrap(), "shop");

    let tables = catalog.list_tables(None).unwrap();
    let kinds: Vec<_> = tables.iter().map(|table| (table.name.as_str(), table.kind)).collect();
    let expected =
        [("cheap", TableKind::View), ("sales", TableKind::Managed), ("passing", TableKind::Temporary)];
    assert_eq!(kinds, expected);
    catalog.set_current_database("default").unwrap();
    assert_eq!(tables, catalog.list_tables("shop").unwrap());
    let sales = catalog.get_table("shop.sales").unwrap();
    assert_eq!((&sales, sales.description.as_deref()), (&tables[1], Some("sold")));
    assert_eq!(sales.namespace, ["shop"]);
    let names = ["shop.sales", "passing", "sales", "none.sales"];
    assert_eq!(names.map(|name| catalog.table_exists(name).unwrap()), [true, true, false, false]);
    assert_eq!(catalog.get_table("sales").unwrap_err().error_class(), Some("TABLE_OR_VIEW_NOT_FOUND"));

    let columns = catalog.list_columns("shop.sales").unwrap();
    let found: Vec<_> = columns
        .iter()
        .map(|column| {
            (column.name.as_str(), column.data_type.as_str(), column.is_partition, column.is_bucket)
        })
        .collect();
    assert_eq!(
        found,
        [
            ("id", "bigint", false, true),
            ("price", "decimal(9,2)", false, false),
            ("Day", "string", true, false)
        ]
    );
    assert_eq!([&columns[0].description, &columns[1].description], [&Some("key".to_owned()), &None]);
    let partitions = catalog.list_partitions("shop.sales").unwrap();
    let values: Vec<_> = partitions.iter().flat_map(|partition| partition.values.clone()).collect();
    assert_eq!(values, [("Day".to_owned(), None), ("Day".to_owned(), Some("a/b=é".to_owned()))]);
    assert!(fs::exists(partitions[1].location.as_ref().unwrap().strip_prefix("file:").unwrap()).unwrap());
    assert_fails(catalog.list_partitions("passing"), &["is a view"]);

    let shout = catalog.get_function("shop.shout").unwrap();
    assert!(!shout.is_temporary && shout.class_name.as_ref().unwrap().ends_with("GenericUDFUpper"));
    let functions = catalog.list_functions("shop").unwrap();
    assert!(
        functions.contains(&shout) && functions.iter().any(|found| found.name == "abs" && found.is_temporary)
    );
    assert_eq!(
        ["abs", "shop.shout", "shout"].map(|name| catalog.function_exists(name).unwrap()),
        [true, true, false]
    );
}

fn views_and_caches(spark: &Spark) {
    let catalog = spark.catalog();
    run(spark, "create global temporary view everyones as select 1");
    assert_eq!([(); 2].map(|()| catalog.drop_temp_view("passing").unwrap()), [true, false]);
    assert_eq!([(); 2].map(|()| catalog.drop_global_temp_view("everyones").unwrap()), [true, false]);
    for forget in [|catalog: &Catalog| catalog.uncache_table("shop.sales"), Catalog::clear_cache] {
        catalog.cache_table("shop.sales").unwrap();
        assert!(catalog.is_cached("shop.sales").unwrap());
        forget(&catalog).unwrap();
        assert!(!catalog.is_cached("shop.sales").unwrap());
    }
}

fn other_writers(spark: &Spark) {
    let catalog = spark.catalog();
    let empty = catalog.create_table("empty").schema("n int").description("nothing yet").create();
    assert_eq!(show(empty), "");
    assert_eq!(catalog.get_table("empty").unwrap().description.unwrap(), "nothing yet");
    assert_eq!(catalog.list_partitions("empty").unwrap(), []);

    let put = |directory: &str, file: &str, text: &str| {
        drop(fs::remove_dir_all(path(directory)));
        fs::create_dir_all(path(directory)).unwrap();
        fs::write(path(directory).join(file), text).unwrap();
    };
    put("dropped/p=1", "first.csv", "a;b");
    let table = catalog.create_table("dropped").format("csv").option("sep", ';');
    assert_eq!(show(table.create_at(path("dropped"))), "a|b|1");
    assert_eq!(catalog.get_table("dropped").unwrap().kind, TableKind::External);
    put("dropped/p=1", "second.csv", "c;d");
    catalog.refresh_table("dropped").unwrap();
    assert_eq!(show(spark.table("dropped")), "c|d|1");
    put("dropped/p=1", "third.csv", "e;f");
    catalog.refresh_by_path(path("dropped")).unwrap();
    assert_eq!(show(spark.table("dropped")), "e|f|1");
    catalog.cache_table("dropped").unwrap();
    assert_eq!(show(spark.table("dropped")), "e|f|1");
    put("dropped/p=1", "fourth.csv", "g;h");
    catalog.refresh_table("dropped").unwrap();
    assert_eq!(show(spark.table("dropped")), "g|h|1");
    put("dropped/p=2", "fifth.csv", "i;j");
    catalog.recover_partitions("dropped").unwrap();
    assert_eq!(show(spark.table("dropped")), "g|h|1 i|j|2");
}
