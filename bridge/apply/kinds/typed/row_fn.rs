//! Closures of each number of arguments, as one trait.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use super::UdfArgument;
use crate::apply::FunctionResult;

/// Marks a [`RowFn`] whose first parameter is `&C`.
#[derive(Debug)]
pub struct WithContext<C>(pub C);

/// Marks a [`RowFn`] that takes `&mut S` before its arguments.
#[derive(Debug)]
pub struct WithState<S>(pub S);

/// A `fn` or closure of up to 12 [`UdfArgument`]s, with each parameter's type written out.
///
/// `Arguments` is inferred. `Context` is `()` or [`WithContext`], and `State` is `()` or [`WithState`].
#[diagnostic::on_unimplemented(
    message = "this is not a typed function that Spark can call",
    note = "write out each parameter's type, as in |id: i64, name: Option<&str>|; see UdfArgument for the types",
    note = "its result cannot borrow from its arguments"
)]
pub trait RowFn<Arguments, Context = (), State = ()>: Copy + Send + Sync + 'static {
    /// What it returns.
    type Output;
    #[doc(hidden)]
    type Columns;

    #[doc(hidden)]
    fn argument_types() -> Vec<DataType>;

    #[doc(hidden)]
    fn columns(arrays: &[ArrayRef]) -> FunctionResult<Self::Columns>;

    /// `None`, without a call, if an argument that is no `Option` is null.
    #[doc(hidden)]
    fn call_row(
        &self,
        context: &Context,
        state: &mut State,
        columns: &Self::Columns,
        row: usize,
    ) -> FunctionResult<Option<Self::Output>>;
}

macro_rules! row_fn {
    (
        [$($generic:ident),*] $context:ty, $state:ty, ($($leading:ty),*), |$c:tt, $s:tt| ($($passed:expr),*);
        $($type:ident $value:ident)*
    ) => {
        // The first `Fn` bound infers the types, and the second lets them borrow from a batch.
        impl<Function, R, $($generic,)* $($type: UdfArgument),*> RowFn<($($type,)*), $context, $state> for Function
        where
            Function: Fn($($leading,)* $($type),*) -> R + for<'a> Fn($($leading,)* $($type::Item<'a>),*) -> R,
            Function: Copy + Send + Sync + 'static,
        {
            type Output = R;
            type Columns = ($($type::Column,)*);

            fn argument_types() -> Vec<DataType> {
                vec![$($type::data_type()),*]
            }

            fn columns(arrays: &[ArrayRef]) -> FunctionResult<Self::Columns> {
                let [$($value),*] = arrays else { return Err("it got the wrong number of arguments".into()) };
                Ok(($($type::column($value)?,)*))
            }

            #[inline]
            fn call_row(
                &self,
                $c: &$context,
                $s: &mut $state,
                ($($value,)*): &Self::Columns,
                _row: usize,
            ) -> FunctionResult<Option<R>> {
                // A direct call would be ambiguous between the two bounds.
                fn only<R, $($generic,)* $($type),*>(
                    function: impl Fn($($leading,)* $($type),*) -> R,
                ) -> impl Fn($($leading,)* $($type),*) -> R {
                    function
                }
                $(let Some($value) = $type::read($value, _row)? else { return Ok(None) };)*
                Ok(Some(only::<R, $($generic,)* $($type::Item<'_>),*>(self)($($passed,)* $($value),*)))
            }
        }
    };
}

macro_rules! row_fns {
    ([$($done:tt)*]) => {
        row_fn!([] (), (), (), |_, _| (); $($done)*);
        row_fn!([C] WithContext<C>, (), (&C), |context, _| (&context.0); $($done)*);
        row_fn!([S] (), WithState<S>, (&mut S), |_, state| (&mut state.0); $($done)*);
        row_fn!(
            [C, S] WithContext<C>, WithState<S>, (&C, &mut S), |context, state| (&context.0, &mut state.0);
            $($done)*
        );
    };
    ([$($done:tt)*] $type:ident $value:ident $($rest:tt)*) => {
        row_fns!([$($done)*]);
        row_fns!([$($done)* $type $value] $($rest)*);
    };
}

row_fns!([] A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 A10 a10 A11 a11 A12 a12);
