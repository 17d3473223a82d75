//! Makes scalar functions.

use std::convert::identity;

use arrow::{
    array::{ArrayRef, RecordBatch},
    datatypes::{DataType, Field, Schema},
};
use serde::{Serialize, de::DeserializeOwned};

use super::udf::{Definition, Udf};
use crate::{
    apply::{
        Function, FunctionResult,
        kinds::{
            scalar::{self, RESULT},
            typed::{self, RowFn, UdfResult, WithContext},
        },
    },
    error::{Error, Result},
    sql::{session::Spark, sources::IntoSchema, steps::label},
};

/// The type of a function's result: DDL text such as `"array<double>"`, or an Arrow type or field.
pub trait IntoResultType {
    /// A field of that type.
    fn into_field(self, spark: &Spark) -> Result<Field>;
}

impl IntoResultType for &str {
    fn into_field(self, spark: &Spark) -> Result<Field> {
        match &format!("{RESULT} {self}").into_schema(spark)?.fields()[..] {
            [field] => Ok(Field::clone(field)),
            _ => Err(Error::InvalidArgument(format!("`{self}` is not one type"))),
        }
    }
}

impl IntoResultType for DataType {
    fn into_field(self, _: &Spark) -> Result<Field> {
        Ok(Field::new(RESULT, self, true))
    }
}

impl IntoResultType for Field {
    fn into_field(self, _: &Spark) -> Result<Field> {
        Ok(self)
    }
}

impl Spark {
    /// A scalar function from a typed closure, such as `|id: i64, name: Option<&str>| -> f64`.
    ///
    /// Rows reach it by batch. Where an argument that is no `Option` is null, it is not called and the result
    /// is null. It captures nothing, and may return a `Result`.
    #[track_caller]
    pub fn udf<A, F: RowFn<A, Output: UdfResult>>(&self, function: F) -> Result<Udf> {
        self.typed_udf(&(), identity, function)
    }

    /// Like [`udf`](Self::udf), with a value that is sent along and lent as the first parameter.
    #[track_caller]
    pub fn udf_with<C, A, F>(&self, context: &C, function: F) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: RowFn<A, WithContext<C>, Output: UdfResult>,
    {
        self.typed_udf(context, WithContext, function)
    }

    /// A scalar function over Arrow arrays. It gets a batch of `arguments`, nulls included, and returns an
    /// array of the type `result` with one value for each row.
    #[track_caller]
    pub fn arrow_udf<F>(
        &self,
        arguments: impl IntoSchema,
        result: impl IntoResultType,
        function: F,
    ) -> Result<Udf>
    where
        F: Fn(RecordBatch) -> FunctionResult<ArrayRef> + Copy + Send + Sync + 'static,
    {
        self.arrow_udf_with(arguments, result, &(), move |(), batch| function(batch))
    }

    /// Like [`arrow_udf`](Self::arrow_udf), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn arrow_udf_with<C, F>(
        &self,
        arguments: impl IntoSchema,
        result: impl IntoResultType,
        context: &C,
        function: F,
    ) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, RecordBatch) -> FunctionResult<ArrayRef> + Copy + Send + Sync + 'static,
    {
        let definition = Definition {
            kind: "scalar",
            label: label("arrow_udf"),
            functions: vec![scalar::function(context, identity, function)?],
            arguments: arguments.into_schema(self)?.as_ref().clone(),
            result: Schema::new(vec![result.into_field(self)?.with_name(RESULT)]),
            names: Vec::new(),
        };
        definition.define(self)
    }

    /// A scalar function from one that answers each batch of `arguments`, before it reads the next, with as
    /// many rows of one column named [`RESULT`].
    pub(in crate::sql) fn udf_from(
        &self,
        label: String,
        function: Function,
        arguments: &[DataType],
        result: &DataType,
    ) -> Result<Udf> {
        Definition::new("scalar", label, vec![function], arguments, result).define(self)
    }

    #[track_caller]
    fn typed_udf<C, P: 'static, A, F>(
        &self,
        context: &C,
        prepare: impl Fn(C) -> P + Copy + Send + Sync + 'static,
        function: F,
    ) -> Result<Udf>
    where
        C: Serialize + DeserializeOwned,
        F: RowFn<A, P, Output: UdfResult>,
    {
        let by_batch = scalar::function(context, prepare, move |context, batch| {
            typed::apply(&function, context, &batch)
        })?;
        self.udf_from(label("udf"), by_batch, &F::argument_types(), &typed::result_type::<A, P, F>())
    }
}
