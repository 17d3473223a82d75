//! Makes table functions.

use std::convert::identity;

use serde::{Serialize, de::DeserializeOwned};

use super::udf::{Definition, Udf};
use crate::{
    apply::kinds::{
        table::{self, TableRows},
        typed::{RowFn, WithContext},
    },
    error::Result,
    sql::{session::Spark, steps::label},
};

impl Spark {
    /// A table function: a typed closure that gives any number of rows, with a value for each of `columns`.
    ///
    /// Call it in `select`, or in SQL's `FROM`, `LATERAL` or `LATERAL VIEW`. Where an argument that is no
    /// `Option` is null, it gives no rows.
    #[track_caller]
    pub fn udtf<A: 'static, Kind: 'static, F>(
        &self,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        function: F,
    ) -> Result<Udf>
    where
        F: RowFn<A, Output: TableRows<Kind>>,
    {
        self.typed_udtf(columns, &(), identity, function)
    }

    /// Like [`udtf`](Self::udtf), with a value that is sent along and lent as the first parameter.
    #[track_caller]
    pub fn udtf_with<C, A: 'static, Kind: 'static, F>(
        &self,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        context: &C,
        function: F,
    ) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: RowFn<A, WithContext<C>, Output: TableRows<Kind>>,
    {
        self.typed_udtf(columns, context, WithContext, function)
    }

    #[track_caller]
    fn typed_udtf<C, P: 'static, A: 'static, Kind: 'static, F>(
        &self,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        context: &C,
        prepare: impl Fn(C) -> P + Copy + Send + Sync + 'static,
        function: F,
    ) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned,
        F: RowFn<A, P, Output: TableRows<Kind>>,
    {
        let (functions, rows) =
            (vec![table::function(context, prepare, function)?], table::result_type::<Kind, F::Output>());
        let names = columns.into_iter().map(|name| name.as_ref().to_owned()).collect();
        Definition {
            names,
            ..Definition::new("table", label("udtf"), functions, &F::argument_types(), &rows)
        }
        .define(self)
    }
}
