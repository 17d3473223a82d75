//! A metastore inside a directory.

use std::{sync::Barrier, thread};

use super::*;

pub fn keep(role: &str) {
    let open = |name| builder().warehouse(path(name)).connect();
    if role == "second" {
        let error = assert_fails(open("first"), &["another process", "/first", ".metastore("]);
        assert!(matches!(error, Error::Metastore(ref message) if message.len() < 250), "{error:?}");
        // Derby's own lock, met by way of Hive's settings.
        let database = format!("jdbc:derby:{}", path("first/metastore").display());
        let spark = builder().config("javax.jdo.option.ConnectionURL", database).connect().unwrap();
        let error = assert_fails(spark.catalog().list_databases(), &["another process", "first/metastore"]);
        return assert!(error.to_string().len() < 250, "{error}");
    }
    let spark = open("first").unwrap();
    catalog::check(&spark);
    writing::check(&spark);
    run_again("second");
    assert_eq!(seen_by_each_thread(&spark), [true; 4]);
    spark.stop().unwrap();

    // Hive keeps a connection in each thread that has used it.
    let spark = open("other").unwrap();
    assert_eq!(seen_by_each_thread(&spark), [false; 4]);
    spark.stop().unwrap();
    assert_eq!(seen_by_each_thread(&open("first").unwrap()), [true; 4]);
    assert_working_directory_is_empty();
}

fn seen_by_each_thread(spark: &Spark) -> [bool; 4] {
    let together = Barrier::new(4);
    let look = || {
        together.wait();
        spark.catalog().table_exists("shop.sales").unwrap()
    };
    thread::scope(|scope| [(); 4].map(|()| scope.spawn(look)).map(|thread| thread.join().unwrap()))
}
