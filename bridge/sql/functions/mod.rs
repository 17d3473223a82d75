//! Spark's built-in functions, under their SQL names.
//!
//! A string is a column's name where the parameter is [`IntoColumn`], and a constant where it is [`IntoValue`].
//! Each function has its usual parameters; [`call_function`] reaches optional ones, and any other function.
//! One that the running Spark lacks is an error when the frame is built.

/// Declares functions. `name: value` takes a constant or a column, and `..names` takes any number of columns.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident $(as $sql:literal)? ($($parameter:ident $(: $kind:ident)?),* $(; ..$rest:ident)?);)*) => {
        $(
            $(#[$doc])*
            pub fn $name(
                $($parameter: functions!(@type $($kind)?),)*
                $($rest: impl IntoIterator<Item = impl super::IntoColumn>)?
            ) -> super::Column {
                let arguments = [$(functions!(@convert $parameter $($kind)?)),*].into_iter()$(.chain(super::columns($rest)))?;
                super::call_function(functions!(@name $name $($sql)?), arguments)
            }
        )*

        pub(super) const SIGNATURES: &[super::Signature] = &[
            $((functions!(@name $name $($sql)?), &[$(stringify!($parameter),)* $(stringify!($rest), stringify!($rest))?])),*
        ];
    };
    (@type) => { impl super::IntoColumn };
    (@type value) => { impl super::IntoValue };
    (@convert $parameter:ident) => { super::IntoColumn::into_column($parameter) };
    (@convert $parameter:ident value) => { super::IntoValue::into_value($parameter) };
    (@name $name:ident) => { stringify!($name) };
    (@name $name:ident $sql:literal) => { $sql };
}

mod aggregate;
mod collection;
mod conditional;
mod datetime;
mod higher_order;
mod math;
mod misc;
mod semi_structured;
mod string;
mod window;

pub use self::{
    aggregate::*, collection::*, conditional::*, datetime::*, higher_order::*, math::*, misc::*,
    semi_structured::*, string::*, window::*,
};
use super::column::{Column, IntoColumn, IntoValue, columns};

/// Any built-in or registered function, by name.
pub fn call_function(name: &str, arguments: impl IntoIterator<Item = Column>) -> Column {
    Column::node("function", name, arguments)
}

/// A function's SQL name and parameters.
type Signature = (&'static str, &'static [&'static str]);

/// For the test that compares these with the engine's registry.
#[doc(hidden)]
pub fn signatures() -> Vec<Signature> {
    [
        aggregate::SIGNATURES,
        collection::SIGNATURES,
        conditional::SIGNATURES,
        datetime::SIGNATURES,
        math::SIGNATURES,
        misc::SIGNATURES,
        semi_structured::SIGNATURES,
        string::SIGNATURES,
        window::SIGNATURES,
    ]
    .concat()
}
