//! The handle to a function that expressions and SQL call.

use std::{fmt, sync::Arc};

use arrow::datatypes::{DataType, Field, Schema};

use crate::{
    apply::{Function, kinds::scalar::RESULT},
    error::Result,
    jvm::{Object, Value},
    sql::{
        column::{Column, IntoColumn, columns},
        job::Job,
        session::Spark,
    },
};

/// A scalar, aggregate or table function, made by [`Spark::udf`], [`Spark::udaf`], [`Spark::udtf`] or their kin.
#[derive(Clone)]
pub struct Udf {
    spark: Spark,
    definition: Arc<Definition>,
    deterministic: bool,
    /// Keeps the job going for as long as a column or a registration can still be made.
    job: Option<Job>,
    /// The shim's `Callee`.
    callee: Object,
}

pub(super) struct Definition {
    /// The method of the shim's `Udfs` that makes this kind of function.
    pub kind: &'static str,
    pub label: String,
    pub functions: Vec<Function>,
    pub arguments: Schema,
    /// One column, named [`RESULT`].
    pub result: Schema,
    /// A table function's columns.
    pub names: Vec<String>,
}

/// The columns that a scalar function of these types is given, and the one that it returns.
pub(in crate::sql) fn signature(arguments: &[DataType], result: &DataType) -> (Schema, Schema) {
    let field = |name: &str, data_type: &DataType| Field::new(name, data_type.clone(), true);
    let arguments = (1..).zip(arguments).map(|(number, data_type)| field(&format!("_{number}"), data_type));
    (Schema::new(arguments.collect::<Vec<_>>()), Schema::new(vec![field(RESULT, result)]))
}

impl Definition {
    pub fn new(
        kind: &'static str,
        label: String,
        functions: Vec<Function>,
        arguments: &[DataType],
        result: &DataType,
    ) -> Definition {
        let (arguments, result) = signature(arguments, result);
        Definition { kind, label, functions, arguments, result, names: Vec::new() }
    }

    pub fn define(self, spark: &Spark) -> Result<Udf> {
        Udf::new(spark, Arc::new(self), true, None)
    }
}

impl Udf {
    fn new(spark: &Spark, definition: Arc<Definition>, deterministic: bool, job: Option<Job>) -> Result<Udf> {
        let define = |function| spark.define(definition.label.clone(), function, job.as_ref());
        let arguments = [
            definition.functions.iter().map(define).collect::<Result<Value>>()?,
            spark.schema_json(&definition.arguments)?.into(),
            spark.schema_json(&definition.result)?.into(),
            definition.names.iter().map(String::as_str).collect(),
            deterministic.into(),
        ];
        let callee = spark.call_in("Udfs", definition.kind, arguments)?.try_into()?;
        Ok(Udf { spark: spark.clone(), definition, deterministic, job, callee })
    }

    /// A call of the function. Its arguments are checked when the column is used on a frame.
    pub fn call(&self, arguments: impl IntoIterator<Item = impl IntoColumn>) -> Column {
        Column::of_object("udf", (), self.callee.clone(), self.clone(), columns(arguments))
    }

    /// A call of a function that takes no arguments.
    pub fn call_without_arguments(&self) -> Column {
        self.call(Vec::<Column>::new())
    }

    /// Names the function for the SQL of the session that made it, replacing any function of that name.
    ///
    /// Child sessions that are made afterwards have it too.
    pub fn register(&self, name: &str) -> Result<()> {
        self.spark.call_in("Udfs", "register", [self.callee.clone().into(), name.into()]).map(drop)
    }

    /// The same function, run in `job`. The job lasts as long as any frame, view or name that calls it.
    pub fn in_job(&self, job: &Job) -> Result<Udf> {
        Udf::new(&self.spark, self.definition.clone(), self.deterministic, Some(job.clone()))
    }

    /// The same function, marked as giving different results for equal arguments.
    ///
    /// Spark then neither merges nor repeats its calls, and allows them only where it allows `rand()`.
    pub fn nondeterministic(&self) -> Result<Udf> {
        Udf::new(&self.spark, self.definition.clone(), false, self.job.clone())
    }
}

impl fmt::Debug for Udf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Udf").field(&self.definition.label).finish()
    }
}
