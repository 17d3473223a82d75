//! Rust functions in expressions and over groups.

mod aggregate;
mod scalar;
mod table;
mod udf;

pub use scalar::IntoResultType;
pub use udf::Udf;

pub use crate::apply::kinds::{
    aggregate::Updated,
    table::TableRows,
    typed::{Fixed, RowFn, UdfArgument, UdfResult, WithContext, WithState},
};
