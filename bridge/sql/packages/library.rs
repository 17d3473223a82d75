//! Calls the functions that a job's packages export.

use std::{collections::BTreeMap, panic::Location, sync::Arc};

use arrow::{
    array::{ArrayRef, AsArray, BinaryArray, RecordBatch},
    datatypes::{DataType, SchemaRef},
};
use serde::Serialize;

use crate::{
    apply::{
        Context, Function, FunctionResult, Package, Partition,
        library::{self, Described, MAP, NONDETERMINISTIC_UDF, Target},
    },
    error::{Error, Result},
    sql::{DataFrame, IntoSchema, Job, Spark, Udf},
    transfer,
};

/// The functions that one package exports. It keeps the package's job going.
#[derive(Debug, Clone)]
pub struct Library {
    pub(super) job: Job,
    name: String,
    functions: Arc<BTreeMap<String, Exported>>,
}

/// What a package says of one of its functions.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Exported {
    /// A function of batches or partitions, for [`DataFrame::apply`].
    Map {
        /// The columns that it returns.
        schema: SchemaRef,
    },
    /// A scalar function, for [`Library::udf`].
    Udf {
        /// The types that it takes.
        arguments: Vec<DataType>,
        /// The type that it returns.
        result: DataType,
        /// Whether equal arguments give equal results.
        deterministic: bool,
    },
}

impl Spark {
    /// Starts a job with one package of code, and returns [its library](Job::library).
    pub fn load(&self, package: Package) -> Result<Library> {
        let job = self.job([package])?;
        let not_code =
            || Error::Package("only a Package::library or Package::source can be loaded".to_owned());
        job.library(job.libraries.first().ok_or_else(not_code)?)
    }
}

impl Job {
    /// The functions of one of the job's packages. An executor loads the package to list them, building it first
    /// if it must, so this waits for a free core and reports a failure to build or load.
    pub fn library(&self, name: &str) -> Result<Library> {
        if !self.libraries.iter().any(|library| library == name) {
            let known = listed(self.libraries.iter());
            return Err(Error::Package(format!(
                "the job has no library or source crate `{name}`; it has {known}"
            )));
        }
        let function = self.calling(Function::new(&name.to_owned(), describe)?);
        let answers =
            self.spark.sql("select 1")?.add_step("library", "answer binary", function)?.collect()?;
        let answer = answers.iter().find_map(|batch| batch.column(0).as_binary::<i32>().iter().next()?);
        let described: Answer = rmp_serde::from_slice(answer.unwrap_or_default()).map_err(Error::internal)?;
        let functions = described.map_err(Error::Package)?.into_iter().map(|function| {
            let unusable =
                |error| Error::Package(format!("cannot use `{}` of `{name}`: {error}", function.name));
            Ok((function.name.clone(), exported(&function, &self.spark).map_err(unusable)?))
        });
        Ok(Library {
            job: self.clone(),
            name: name.to_owned(),
            functions: Arc::new(functions.collect::<Result<_>>()?),
        })
    }

    fn calling(&self, mut function: Function) -> Function {
        function.package_job = Some(self.bundle.clone());
        function
    }
}

/// A failure is an answer too, so that Spark does not try the build again.
type Answer = Result<Vec<Described>, String>;

fn describe(package: String, _: Partition) -> FunctionResult<[RecordBatch; 1]> {
    let answer: Answer = library::describe(&package).map_err(|error| error.to_string());
    let answer: ArrayRef = Arc::new(BinaryArray::from_iter_values([rmp_serde::to_vec(&answer)?]));
    Ok([RecordBatch::try_from_iter([("answer", answer)])?])
}

fn exported(function: &Described, spark: &Spark) -> Result<Exported> {
    let schema = match &function.ddl {
        Some(ddl) => ddl.into_schema(spark)?,
        None => transfer::schema_from_json(&function.children)?,
    };
    if function.kind == MAP {
        return Ok(Exported::Map { schema });
    }
    let mut arguments: Vec<_> = schema.fields().iter().map(|field| field.data_type().clone()).collect();
    let result = arguments.pop().ok_or_else(|| Error::Package("it declares no result".to_owned()))?;
    Ok(Exported::Udf { arguments, result, deterministic: function.kind != NONDETERMINISTIC_UDF })
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

impl Library {
    /// The package's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its functions, by name.
    pub fn functions(&self) -> &BTreeMap<String, Exported> {
        &self.functions
    }

    /// One of its scalar functions.
    #[track_caller]
    pub fn udf(&self, name: &str) -> Result<Udf> {
        self.udf_with(name, &())
    }

    /// A scalar function that was exported with [`Export::udf_with`](crate::Export::udf_with), and its context.
    #[track_caller]
    pub fn udf_with(&self, name: &str, context: &impl Serialize) -> Result<Udf> {
        let (Exported::Udf { arguments, result, deterministic }, function) = self.function(name, context)?
        else {
            return Err(Error::InvalidArgument(format!(
                "`{name}` is not a scalar function; use DataFrame::apply"
            )));
        };
        let label = format!("{}::{name} at {}", self.name, Location::caller());
        let udf = self.job.spark.udf_from(label, function, arguments, result)?;
        if *deterministic { Ok(udf) } else { udf.nondeterministic() }
    }

    /// Gives SQL each of its scalar functions under its own name, replacing any function of that name.
    #[track_caller]
    pub fn register_udfs(&self) -> Result<()> {
        for (name, _) in
            self.functions.iter().filter(|(_, function)| matches!(function, Exported::Udf { .. }))
        {
            self.udf(name)?.register(name)?;
        }
        Ok(())
    }

    pub(super) fn function(&self, name: &str, context: &impl Serialize) -> Result<(&Exported, Function)> {
        let exported = self.functions.get(name).ok_or_else(|| {
            let known = listed(self.functions.keys());
            Error::InvalidArgument(format!(
                "the package `{}` does not export `{name}`; it exports {known}",
                self.name
            ))
        })?;
        let target =
            Target { package: self.name.clone(), function: name.to_owned(), context: Context::new(context)? };
        Ok((exported, self.job.calling(Function::new(&target, library::call)?)))
    }
}

impl DataFrame {
    /// Applies a package's function of batches or partitions. The package declares the result's columns.
    #[track_caller]
    pub fn apply(&self, library: &Library, name: &str) -> Result<DataFrame> {
        self.apply_with(library, name, &())
    }

    /// Like [`apply`](Self::apply), for a function that was exported with a context.
    #[track_caller]
    pub fn apply_with(&self, library: &Library, name: &str, context: &impl Serialize) -> Result<DataFrame> {
        let (Exported::Map { schema }, function) = library.function(name, context)? else {
            return Err(Error::InvalidArgument(format!("`{name}` is a scalar function; use Library::udf")));
        };
        self.add_step(&format!("{}::{name}", library.name), schema, function)
    }
}
