//! Scalar functions: a batch of arguments in, one column of as many rows out.
//!
//! The shim waits with the rest of a batch's columns until it has their results, so nothing here reads ahead.

use arrow::array::{ArrayRef, RecordBatch};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    apply::{Function, FunctionResult, Partition},
    error::Result,
};

/// The name of the one column that a scalar function returns.
pub const RESULT: &str = "result";

pub fn result_batch(results: ArrayRef) -> FunctionResult {
    Ok(RecordBatch::try_from_iter([(RESULT, results)])?)
}

/// `prepare` turns the context into what `function` is lent, once per task.
pub fn function<C, P: 'static>(
    context: &C,
    prepare: impl Fn(C) -> P + Copy + Send + Sync + 'static,
    function: impl Fn(&P, RecordBatch) -> FunctionResult<ArrayRef> + Copy + Send + Sync + 'static,
) -> Result<Function>
where
    C: Serialize + DeserializeOwned,
{
    Function::new(context, move |context, partition: Partition| {
        let context = prepare(context);
        Ok(partition.map(move |arguments| {
            let arguments = arguments?;
            let (rows, results) = (arguments.num_rows(), function(&context, arguments)?);
            if results.len() != rows {
                return Err(format!("it returned {} values for {rows} rows", results.len()).into());
            }
            result_batch(results)
        }))
    })
}
