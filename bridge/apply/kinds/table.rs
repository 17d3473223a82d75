//! Table functions: scalar functions that return each call's rows as a list, which Spark then expands.

use std::iter;

use arrow::{array::ArrayRef, datatypes::DataType};
use serde::{Serialize, de::DeserializeOwned};

use super::{
    scalar::result_batch,
    typed::{RowFn, UdfResult},
};
use crate::{
    apply::{Function, FunctionError, FunctionResult, Partition},
    error::Result,
};

/// One call's rows are held in memory together.
const MAX_ROWS_PER_CALL: usize = 10_000_000;
/// Results go back once they reach this many rows, even in the middle of a batch of arguments.
const ROWS_PER_BATCH: usize = 8192;

/// What a table function returns: an iterator or collection of rows, or a `Result` of one.
///
/// A row is a tuple of [`UdfResult`]s, a single one, or a `Result` of either. `Kind` is inferred.
#[diagnostic::on_unimplemented(
    message = "a table function cannot return `{Self}`",
    note = "return an iterator, Vec, array or Option of rows, or a Result of one"
)]
pub trait TableRows<Kind> {
    /// One row.
    type Row: UdfResult;

    #[doc(hidden)]
    fn into_rows(self) -> FunctionResult<impl Iterator<Item = Self::Row>>;
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Fallible;

// `Result` is itself an iterator, of its one value. That reading would lose the error, so only iterators and
// the usual collections count as plain rows.
impl<I: Iterator<Item: UdfResult>> TableRows<()> for I {
    type Row = I::Item;

    fn into_rows(self) -> FunctionResult<impl Iterator<Item = I::Item>> {
        Ok(self)
    }
}

macro_rules! collections {
    ($($({$($generics:tt)*})? $type:ty),*) => {$(
        impl<T: UdfResult, $($($generics)*)?> TableRows<[(); 0]> for $type {
            type Row = T;

            fn into_rows(self) -> FunctionResult<impl Iterator<Item = T>> {
                Ok(self.into_iter())
            }
        }
    )*};
}

collections!(Vec<T>, Option<T>, {const N: usize} [T; N]);

impl<Kind, T: TableRows<Kind>, E: Into<FunctionError>> TableRows<(Fallible, Kind)> for Result<T, E> {
    type Row = T::Row;

    fn into_rows(self) -> FunctionResult<impl Iterator<Item = T::Row>> {
        self.map_err(Into::into)?.into_rows()
    }
}

type Rows<Output, Kind> = Vec<<Output as TableRows<Kind>>::Row>;

pub fn result_type<Kind, Output: TableRows<Kind>>() -> DataType {
    Rows::<Output, Kind>::data_type()
}

/// `prepare` turns the context into what `function` is lent, once per task.
pub fn function<C, P: 'static, A: 'static, Kind: 'static, F>(
    context: &C,
    prepare: impl Fn(C) -> P + Copy + Send + Sync + 'static,
    function: F,
) -> Result<Function>
where
    C: Serialize + DeserializeOwned,
    F: RowFn<A, P, Output: TableRows<Kind>>,
{
    Function::new(context, move |context, mut partition: Partition| {
        let context = prepare(context);
        let mut unread = None;
        Ok(iter::from_fn(move || {
            let arguments = unread.take().map(Ok).or_else(|| partition.next())?;
            Some(arguments.and_then(|arguments| {
                let lists = first_calls(&function, &context, arguments.columns(), arguments.num_rows())?;
                let left = arguments.num_rows() - lists.len();
                unread = (left > 0).then(|| arguments.slice(lists.len(), left));
                result_batch(lists)
            }))
        }))
    })
}

/// The results of as many of the calls as make a batch.
fn first_calls<A, P, Kind, F: RowFn<A, P, Output: TableRows<Kind>>>(
    function: &F,
    context: &P,
    arguments: &[ArrayRef],
    calls: usize,
) -> FunctionResult<ArrayRef> {
    let (columns, mut lists, mut total) = (F::columns(arguments)?, Rows::<F::Output, Kind>::builder(0), 0);
    for call in 0..calls {
        let rows: Vec<_> = match function.call_row(context, &mut (), &columns, call)? {
            Some(rows) => rows.into_rows()?.take(MAX_ROWS_PER_CALL + 1).collect(),
            None => Vec::new(),
        };
        if rows.len() > MAX_ROWS_PER_CALL {
            return Err(
                format!("one call gave more than {MAX_ROWS_PER_CALL} rows; dapply can stream them").into()
            );
        }
        total += rows.len();
        UdfResult::append(rows, &mut lists)?;
        if total >= ROWS_PER_BATCH {
            break;
        }
    }
    Rows::<F::Output, Kind>::finish(lists)
}
