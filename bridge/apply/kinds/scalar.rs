//! Scalar functions: a batch of arguments in, one column of as many rows out.
//!
//! The shim waits with the rest of a batch's columns until it has their results, so nothing here reads ahead.

use arrow_array::{ArrayRef, RecordBatch};

use crate::apply::{FunctionResult, Partition};

/// The name of the one column that a scalar function returns.
pub const RESULT: &str = "result";

pub fn result_batch(results: ArrayRef) -> FunctionResult {
    Ok(RecordBatch::try_from_iter([(RESULT, results)])?)
}

/// Calls `function` on each batch of arguments, and checks that it answers every row.
pub fn by_batch(
    partition: Partition,
    function: impl Fn(RecordBatch) -> FunctionResult<ArrayRef>,
) -> impl Iterator<Item = FunctionResult> {
    partition.map(move |arguments| {
        let arguments = arguments?;
        let (rows, results) = (arguments.num_rows(), function(arguments)?);
        if results.len() != rows {
            return Err(format!("it returned {} values for {rows} rows", results.len()).into());
        }
        result_batch(results)
    })
}

/// `prepare` turns the context into what `function` is lent, once per task.
#[cfg(feature = "host")]
pub fn function<C, P: 'static>(
    context: &C,
    prepare: impl Fn(C) -> P + Copy + Send + Sync + 'static,
    function: impl Fn(&P, RecordBatch) -> FunctionResult<ArrayRef> + Copy + Send + Sync + 'static,
) -> crate::error::Result<crate::apply::Function>
where
    C: serde::Serialize + serde::de::DeserializeOwned,
{
    crate::apply::Function::new(context, move |context, partition: Partition| {
        let context = prepare(context);
        Ok(by_batch(partition, move |arguments| function(&context, arguments)))
    })
}
