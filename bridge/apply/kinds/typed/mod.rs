//! Calls a closure over plain Rust values for each row of a batch. Packages use it too, so it needs no JVM.

mod arguments;
mod results;
mod row_fn;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;

pub use arguments::UdfArgument;
pub use results::UdfResult;
pub use row_fn::{RowFn, WithContext, WithState};

use crate::{apply::FunctionResult, decimal::FixedDecimal};

fn decimal_type<const PRECISION: u8, const SCALE: u8>() -> DataType {
    let () = FixedDecimal::<PRECISION, SCALE>::VALID;
    DataType::Decimal128(PRECISION, SCALE as i8)
}

/// The type of the arrays that [`apply`] gives for `F`.
pub fn result_type<A, C, F: RowFn<A, C, Output: UdfResult>>() -> DataType {
    F::Output::data_type()
}

/// One result for each row. It is null where an argument that is no `Option` is null.
pub fn apply<A, C, F>(function: &F, context: &C, arguments: &RecordBatch) -> FunctionResult<ArrayRef>
where
    F: RowFn<A, C, Output: UdfResult>,
{
    let columns = F::columns(arguments.columns())?;
    let mut results = F::Output::builder(arguments.num_rows());
    for row in 0..arguments.num_rows() {
        match function.call_row(context, &mut (), &columns, row)? {
            Some(result) => result.append(&mut results)?,
            None => F::Output::append_null(&mut results),
        }
    }
    F::Output::finish(results)
}
