//! Makes aggregate functions.

use std::convert::identity;

use serde::{Serialize, de::DeserializeOwned};

use super::udf::{Definition, Udf};
use crate::{
    apply::kinds::{
        aggregate::{Aggregate, Updated},
        typed::{RowFn, UdfResult, WithContext, WithState},
    },
    error::Result,
    sql::{session::Spark, steps::label},
};

impl Spark {
    /// An aggregate function, for `agg`, windows and SQL. Its state is a serde value.
    ///
    /// `init` gives the state of no rows. `update` adds a row, as in `|sum: &mut f64, x: f64| *sum += x`,
    /// and is skipped where an argument that is no `Option` is null. `merge` adds another state, and `finish`
    /// gives the result. None of them captures anything, and all but `init` may return a `Result`.
    #[track_caller]
    pub fn udaf<S, A, M: Updated, R: UdfResult>(
        &self,
        init: impl Fn() -> S + Copy + Send + Sync + 'static,
        update: impl RowFn<A, (), WithState<S>, Output: Updated>,
        merge: impl Fn(&mut S, S) -> M + Copy + Send + Sync + 'static,
        finish: impl Fn(S) -> R + Copy + Send + Sync + 'static,
    ) -> Result<Udf>
    where
        S: Serialize + DeserializeOwned,
    {
        self.define_aggregate(Aggregate::new(
            &(),
            identity,
            move |()| init(),
            update,
            move |(), state, other| merge(state, other),
            move |(), state| finish(state),
        )?)
    }

    /// Like [`udaf`](Self::udaf), with a value that is sent along and lent to each step as its first parameter.
    #[track_caller]
    pub fn udaf_with<C, S, A, M: Updated, R: UdfResult>(
        &self,
        context: &C,
        init: impl Fn(&C) -> S + Copy + Send + Sync + 'static,
        update: impl RowFn<A, WithContext<C>, WithState<S>, Output: Updated>,
        merge: impl Fn(&C, &mut S, S) -> M + Copy + Send + Sync + 'static,
        finish: impl Fn(&C, S) -> R + Copy + Send + Sync + 'static,
    ) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned + 'static,
        S: Serialize + DeserializeOwned,
    {
        self.define_aggregate(Aggregate::new(
            context,
            WithContext,
            move |context| init(&context.0),
            update,
            move |context, state, other| merge(&context.0, state, other),
            move |context, state| finish(&context.0, state),
        )?)
    }

    #[track_caller]
    fn define_aggregate(&self, Aggregate { compact, finish, arguments, result }: Aggregate) -> Result<Udf> {
        Definition::new("aggregate", label("udaf"), vec![compact, finish], &arguments, &result).define(self)
    }
}
