//! Steps that take each element, or each partition, by itself.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Dataset, Elements, Steps,
    adapters::{Each, Flatten, Whole},
    steps::{Marker, Then},
};
use crate::{
    apply::{Context, FunctionResult},
    error::Result,
};

impl<S: Steps> Dataset<S> {
    /// Replaces each element with `function`'s result.
    #[track_caller]
    pub fn map<U: 'static, F>(&self, function: F) -> Dataset<impl Steps<Item = U> + use<S, U, F>>
    where
        F: Fn(S::Item) -> U + Copy + Send + Sync + 'static,
    {
        self.each("map", None, move |(): &(), element| Ok(Some(function(element))))
    }

    /// Like [`map`](Self::map). An error fails the action.
    #[track_caller]
    pub fn try_map<U: 'static, F>(&self, function: F) -> Dataset<impl Steps<Item = U> + use<S, U, F>>
    where
        F: Fn(S::Item) -> FunctionResult<U> + Copy + Send + Sync + 'static,
    {
        self.each("try_map", None, move |(): &(), element| function(element).map(Some))
    }

    /// Like [`try_map`](Self::try_map), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn map_with<C, U: 'static, F>(
        &self,
        context: &C,
        function: F,
    ) -> Result<Dataset<impl Steps<Item = U> + use<S, C, U, F>>>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, S::Item) -> FunctionResult<U> + Copy + Send + Sync + 'static,
    {
        let each = move |context: &C, element| function(context, element).map(Some);
        Ok(self.each("map_with", Some(Context::new(context)?), each))
    }

    /// Keeps the elements that pass `test`.
    #[track_caller]
    pub fn filter<F>(&self, test: F) -> Dataset<impl Steps<Item = S::Item> + use<S, F>>
    where
        F: Fn(&S::Item) -> bool + Copy + Send + Sync + 'static,
    {
        self.each("filter", None, move |(): &(), element| Ok(Some(element).filter(test)))
    }

    /// Like [`filter`](Self::filter), with the context and errors of [`map_with`](Self::map_with).
    #[track_caller]
    pub fn filter_with<C, F>(
        &self,
        context: &C,
        test: F,
    ) -> Result<Dataset<impl Steps<Item = S::Item> + use<S, C, F>>>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, &S::Item) -> FunctionResult<bool> + Copy + Send + Sync + 'static,
    {
        let each = move |context: &C, element| Ok(test(context, &element)?.then_some(element));
        Ok(self.each("filter_with", Some(Context::new(context)?), each))
    }

    /// Replaces each element with any number of others: an `Option`, a list or an iterator.
    #[track_caller]
    pub fn flat_map<I, F>(&self, function: F) -> Dataset<impl Steps<Item = I::Item> + use<S, I, F>>
    where
        F: Fn(S::Item) -> I + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        self.each("flat_map", None, move |(): &(), element| Ok(Some(function(element)))).then(Flatten)
    }

    /// Like [`flat_map`](Self::flat_map). An error fails the action.
    #[track_caller]
    pub fn try_flat_map<I, F>(&self, function: F) -> Dataset<impl Steps<Item = I::Item> + use<S, I, F>>
    where
        F: Fn(S::Item) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        self.each("try_flat_map", None, move |(): &(), element| function(element).map(Some)).then(Flatten)
    }

    /// Like [`flat_map`](Self::flat_map), with the context and errors of [`map_with`](Self::map_with).
    #[track_caller]
    pub fn flat_map_with<C, I, F>(
        &self,
        context: &C,
        function: F,
    ) -> Result<Dataset<impl Steps<Item = I::Item> + use<S, C, I, F>>>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, S::Item) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        let each = move |context: &C, element| function(context, element).map(Some);
        Ok(self.each("flat_map_with", Some(Context::new(context)?), each).then(Flatten))
    }

    /// Applies `function` to each partition, empty ones too: an iterator in, an iterator out.
    #[track_caller]
    pub fn map_partitions<I, F>(&self, function: F) -> Dataset<impl Steps<Item = I::Item> + use<S, I, F>>
    where
        F: Fn(Elements<S::Item>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        self.whole("map_partitions", None, move |(), elements| function(elements))
    }

    /// Like [`map_partitions`](Self::map_partitions), with a value of which each task gets its own copy.
    #[track_caller]
    pub fn map_partitions_with<C, I, F>(
        &self,
        context: &C,
        function: F,
    ) -> Result<Dataset<impl Steps<Item = I::Item> + use<S, C, I, F>>>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(C, Elements<S::Item>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        Ok(self.whole("map_partitions_with", Some(Context::new(context)?), function))
    }

    #[track_caller]
    fn each<C, U: 'static, F>(
        &self,
        name: &str,
        context: Option<Context>,
        function: F,
    ) -> Dataset<Then<S, Each<Marker<C>, F>>>
    where
        C: DeserializeOwned + 'static,
        F: Fn(&C, S::Item) -> FunctionResult<Option<U>> + Copy + Send + Sync + 'static,
    {
        self.step(name, context, Each(PhantomData, function))
    }

    #[track_caller]
    fn whole<C, I, F>(
        &self,
        name: &str,
        context: Option<Context>,
        function: F,
    ) -> Dataset<Then<S, Whole<Marker<C>, F>>>
    where
        C: DeserializeOwned + 'static,
        F: Fn(C, Elements<S::Item>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        self.step(name, context, Whole(PhantomData, function))
    }
}
