//! The kinds of step that every transformation is made of.

use std::{fmt, iter};

use serde::{Serialize, de::DeserializeOwned};

use super::steps::{Adapter, Failure, Marker};
use crate::{
    apply::FunctionResult,
    typed::{self, Block},
};

/// Changes or drops each element.
#[derive(Clone, Copy)]
pub(super) struct Each<M, F>(pub M, pub F);

impl<T, U: 'static, C: DeserializeOwned + 'static, F> Adapter<T> for Each<Marker<C>, F>
where
    F: Fn(&C, T) -> FunctionResult<Option<U>> + Copy + Send + Sync + 'static,
{
    type Context = C;
    type Item = U;

    fn adapt(
        self,
        context: C,
        input: impl Iterator<Item = T> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = U> + 'static {
        let mut outcomes = input.map_while(move |element| failure.catch(self.1(&context, element)));
        iter::from_fn(move || outcomes.find_map(|kept| kept))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Flatten;

impl<T: IntoIterator<Item: 'static, IntoIter: 'static> + 'static> Adapter<T> for Flatten {
    type Context = ();
    type Item = T::Item;

    fn adapt(
        self,
        (): (),
        input: impl Iterator<Item = T> + 'static,
        _: Failure,
    ) -> impl Iterator<Item = T::Item> + 'static {
        input.flatten()
    }
}

/// One partition's elements, made as they are asked for.
///
/// If an earlier step fails, it ends early, and the task fails whatever the function then returns.
pub struct Elements<T>(Box<dyn Iterator<Item = T>>);

impl<T> Iterator for Elements<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.0.next()
    }
}

impl<T> fmt::Debug for Elements<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Elements").finish_non_exhaustive()
    }
}

/// Hands the whole partition to a function.
#[derive(Clone, Copy)]
pub(super) struct Whole<M, F>(pub M, pub F);

impl<T: 'static, I, C: DeserializeOwned + 'static, F> Adapter<T> for Whole<Marker<C>, F>
where
    F: Fn(C, Elements<T>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
    I: IntoIterator<Item: 'static, IntoIter: 'static>,
{
    type Context = C;
    type Item = I::Item;

    fn adapt(
        self,
        context: C,
        input: impl Iterator<Item = T> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = I::Item> + 'static {
        let output = failure.is_clear().then(|| self.1(context, Elements(Box::new(input.fuse()))));
        let mut output = output.and_then(|output| failure.catch(output)).map(I::into_iter);
        iter::from_fn(move || output.as_mut()?.next().filter(|_| failure.is_clear()))
    }
}

/// Reduces a partition to one element, or to none if it is empty.
#[derive(Clone, Copy)]
pub(super) struct Fold<F>(pub F);

impl<T: 'static, F: Fn(T, T) -> T + Copy + Send + Sync + 'static> Adapter<T> for Fold<F> {
    type Context = ();
    type Item = T;

    fn adapt(
        self,
        (): (),
        input: impl Iterator<Item = T> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = T> + 'static {
        input.reduce(self.0).filter(|_| failure.is_clear()).into_iter()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Encode;

impl<T: Serialize + 'static> Adapter<T> for Encode {
    type Context = ();
    type Item = Block;

    fn adapt(
        self,
        (): (),
        input: impl Iterator<Item = T> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = Block> + 'static {
        typed::blocks(input).map_while(move |block| failure.catch(block))
    }
}
