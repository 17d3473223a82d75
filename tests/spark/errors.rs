//! Errors that a program can match on.

use crate::support::*;

#[test]
fn analysis_errors_come_at_once_with_their_class() {
    let error = assert_fails(spark().sql("select * from `nö such table`"), &["nö such table"]);
    let spark_error = error.as_spark().unwrap();
    assert_eq!(
        (spark_error.error_class(), spark_error.sql_state()),
        (Some("TABLE_OR_VIEW_NOT_FOUND"), Some("42P01"))
    );
    assert!(spark_error.java_class().ends_with("AnalysisException"));
    assert!(spark_error.jvm_stack().contains("\tat org.apache.spark.sql."));
    assert!(!format!("{error} {error:?}").contains("at org.apache"));
    assert_eq!(spark().sql("selec 1").unwrap_err().error_class(), Some("PARSE_SYNTAX_ERROR"));
    assert_eq!(
        spark().range(0..1).unwrap().map_batches("id lung", Ok).unwrap_err().error_class(),
        Some("UNSUPPORTED_DATATYPE")
    );
}

#[test]
fn task_errors_keep_their_causes() {
    let file = tempfile::NamedTempFile::with_prefix("bad").unwrap();
    std::fs::write(&file, "this is not a Parquet file").unwrap();
    let error = spark().read().schema("a int").parquet(file.path()).unwrap().collect().unwrap_err();
    let chain: Vec<_> = error.as_spark().unwrap().chain().collect();
    assert!(
        chain.len() > 1 && chain[chain.len() - 1].message().contains("is not a Parquet file"),
        "{error:?}"
    );
    assert!(std::error::Error::source(&error).is_some());
    assert!(!error.to_string().contains("\tat "));
}

#[test]
fn a_table_is_never_saved_to_nowhere() {
    assert_fails(spark().sql("create table lost using parquet as select 1"), &[".warehouse("]);
    assert_fails(spark().sql("create table lost (n int) using orc"), &[".warehouse("]);
}

#[test]
fn settings() {
    assert_eq!(spark().conf("spark.sql.session.timeZone").unwrap().as_deref(), Some("Asia/Kolkata"));
    assert_eq!(spark().conf("no.such.key").unwrap(), None);
    spark().set_conf("my.key", "wért 😀").unwrap();
    assert_eq!(spark().conf("my.key").unwrap().as_deref(), Some("wért 😀"));
    assert_fails(spark().set_conf("spark.driver.memory", "9g"), &["spark.driver.memory"]);
    assert_fails(Spark::builder().master("local[7]").connect(), &["already running", "spark.master"]);
    assert!(Spark::builder().connect().unwrap().is_active());
}
