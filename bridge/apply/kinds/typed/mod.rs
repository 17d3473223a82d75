//! Calls a closure over plain Rust values for each row of a batch. This folder needs only arrow and chrono.

mod arguments;
mod results;
mod row_fn;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;

pub use arguments::UdfArgument;
pub use results::UdfResult;
pub use row_fn::{RowFn, WithContext, WithState};

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A `DECIMAL(PRECISION, SCALE)` as its digits without the point: `Fixed::<5, 2>(150)` is 1.50.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed<const PRECISION: u8, const SCALE: u8>(pub i128);

impl<const PRECISION: u8, const SCALE: u8> Fixed<PRECISION, SCALE> {
    const TYPE: DataType = {
        assert!(
            PRECISION >= 1 && PRECISION <= 38 && SCALE <= PRECISION,
            "a decimal has 1 to 38 digits, and no more than those after the point"
        );
        DataType::Decimal128(PRECISION, SCALE as i8)
    };
}

/// The type of the arrays that [`apply`] gives for `F`.
pub fn result_type<A, C, F: RowFn<A, C, Output: UdfResult>>() -> DataType {
    F::Output::data_type()
}

/// One result for each row. It is null where an argument that is no `Option` is null.
pub fn apply<A, C, F>(function: &F, context: &C, arguments: &RecordBatch) -> Outcome<ArrayRef>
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
