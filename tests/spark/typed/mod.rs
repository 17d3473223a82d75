//! Rows of serde types.

mod attributes;
mod refusals;
mod values;

use std::fmt::Debug;

use serde::{Serialize, de::DeserializeOwned};

use crate::support::*;

/// The frame's columns as Spark's SQL spells them.
fn ddl(frame: &DataFrame) -> String {
    let described: Vec<(String, String, Option<String>)> = over(frame, "describe {}").collect_as().unwrap();
    described.iter().map(|(name, kind, _)| format!("{name} {kind}")).collect::<Vec<_>>().join(", ")
}

/// Up and back: as batches and as Spark's rows, collected and streamed. Gives the frame.
#[track_caller]
fn round_trip<T: Serialize + DeserializeOwned + Send + PartialEq + Debug>(rows: &[T]) -> DataFrame {
    let frame = spark().create_dataframe(rows).unwrap();
    assert_eq!(frame.collect_as::<T>().unwrap(), rows);
    assert_eq!(as_rows(&frame).stream_as().unwrap().collect::<Result<Vec<T>, _>>().unwrap(), rows);
    frame
}
