//! Rust functions in expressions and over groups.

mod aggregate;
mod groups;
mod scalar;
mod table;
mod udf;

pub use groups::CoGroupedData;
pub use scalar::IntoResultType;
pub use udf::Udf;
pub(super) use udf::signature;

pub use crate::apply::kinds::{
    aggregate::Updated,
    groups::Group,
    table::TableRows,
    typed::{RowFn, UdfArgument, UdfResult, WithContext, WithState},
};
