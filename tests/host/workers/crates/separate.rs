//! For `.ci/consumers`. Its arguments are two other builds of it: from the same sources, and from others.

use std::{env, fs, sync::Arc};

use sparkbridge::{arrow::array::*, prelude::*};

fn size_of_program(_: RecordBatch) -> FunctionResult {
    let size = Int64Array::from(vec![fs::metadata(env::current_exe()?)?.len() as i64]);
    Ok(RecordBatch::try_from_iter([("id", Arc::new(size) as ArrayRef)])?)
}

fn double(id: i64) -> i64 {
    id * 2
}

fn triple(id: i64) -> i64 {
    id * 3
}

fn main() -> FunctionResult<()> {
    let [_, same, other] = &env::args().collect::<Vec<_>>()[..] else { return Err("name two workers".into()) };
    let builder = Spark::builder().master("local-cluster[1,1,1024]").config("spark.task.maxFailures", 1);
    let spark = builder.config("spark.sparkbridge.worker.executables", same).install_if_missing().connect()?;
    let seven = spark.sql("select 7L id")?;
    let value = |frame: DataFrame| frame.collect_as::<(i64,)>().map(|rows| rows[0].0);

    let size = fs::metadata(same)?.len();
    assert_ne!(size, fs::metadata(env::current_exe()?)?.len());
    assert_eq!(value(seven.map_batches("id long", size_of_program)?)?, size as i64);
    assert_eq!(value(seven.select([spark.udf(double)?.call(["id"])])?)?, 14);
    assert_eq!(value(seven.select([spark.udf(triple)?.call(["id"])])?)?, 21);
    let closure = value(seven.select([spark.udf(|id: i64| id + 1)?.call(["id"])])?).unwrap_err();
    assert!(closure.to_string().contains("closure (in separate::main)"), "{closure}");

    spark.set_conf("spark.sparkbridge.worker.executables", other)?;
    let stale = value(seven.map_batches("id long", size_of_program)?).unwrap_err();
    assert!(stale.to_string().contains("sources differ"), "{stale}");
    Ok(())
}
