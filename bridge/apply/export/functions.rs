//! The kinds of function that a package can export.

use std::{collections::HashMap, fmt};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use serde::de::DeserializeOwned;

use super::interface::{DDL_KEY, KIND_KEY, MAP, NONDETERMINISTIC_UDF, UDF};
use crate::apply::{
    FunctionResult, IntoBatch, Partition,
    handles::Context,
    kinds::{
        scalar::by_batch,
        typed::{self, RowFn, UdfResult, WithContext},
    },
    partition::Output,
};

type Start = Box<dyn FnOnce(&[u8], Partition) -> FunctionResult<Output>>;

/// One named function of a package, for [`export!`](crate::export).
///
/// The `_with` forms take a context from the driver. Its type need only decode what the driver's encodes.
pub struct Export {
    pub(super) description: Field,
    pub(super) function: Start,
}

/// The columns that an exported function returns: DDL text such as `"id long, name string"`, or an Arrow schema.
#[derive(Debug, Clone)]
pub struct OutputSchema {
    ddl: Option<String>,
    fields: Fields,
}

impl From<&str> for OutputSchema {
    fn from(ddl: &str) -> OutputSchema {
        OutputSchema { ddl: Some(ddl.to_owned()), fields: Fields::empty() }
    }
}

impl From<Schema> for OutputSchema {
    fn from(schema: Schema) -> OutputSchema {
        OutputSchema { ddl: None, fields: schema.fields }
    }
}

impl From<SchemaRef> for OutputSchema {
    fn from(schema: SchemaRef) -> OutputSchema {
        Schema::clone(&schema).into()
    }
}

impl Export {
    /// A function of each batch, as for `DataFrame::map_batches`.
    pub fn map_batches(
        name: &str,
        schema: impl Into<OutputSchema>,
        function: impl Fn(RecordBatch) -> FunctionResult + 'static,
    ) -> Export {
        Export::map_batches_with(name, schema, move |(), batch| function(batch))
    }

    /// Like [`map_batches`](Self::map_batches), with a context.
    pub fn map_batches_with<C: DeserializeOwned + 'static>(
        name: &str,
        schema: impl Into<OutputSchema>,
        function: impl Fn(&C, RecordBatch) -> FunctionResult + 'static,
    ) -> Export {
        Export::dapply_with(name, schema, move |context: C, partition| {
            Ok(partition.map(move |batch| function(&context, batch?)))
        })
    }

    /// A function of each partition, as for `DataFrame::dapply`.
    pub fn dapply<I: IntoIterator<Item: IntoBatch, IntoIter: 'static>>(
        name: &str,
        schema: impl Into<OutputSchema>,
        function: impl FnOnce(Partition) -> FunctionResult<I> + 'static,
    ) -> Export {
        Export::dapply_with(name, schema, move |(), partition| function(partition))
    }

    /// Like [`dapply`](Self::dapply), with a context.
    pub fn dapply_with<C: DeserializeOwned, I: IntoIterator<Item: IntoBatch, IntoIter: 'static>>(
        name: &str,
        schema: impl Into<OutputSchema>,
        function: impl FnOnce(C, Partition) -> FunctionResult<I> + 'static,
    ) -> Export {
        let OutputSchema { ddl, fields } = schema.into();
        let metadata = [(KIND_KEY, Some(MAP.to_owned())), (DDL_KEY, ddl)];
        let metadata: HashMap<_, _> =
            metadata.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        Export {
            description: Field::new_struct(name, fields, false).with_metadata(metadata),
            function: Box::new(move |context, partition| {
                let output = function(Context::decode_bytes(context)?, partition)?;
                Ok(Box::new(output.into_iter().map(IntoBatch::into_batch)))
            }),
        }
    }

    /// A scalar function from a typed closure, as for `Spark::udf`.
    pub fn udf<A, F: RowFn<A, Output: UdfResult>>(name: &str, function: F) -> Export {
        let result = typed::result_type::<A, (), F>();
        Export::arrow_udf(name, F::argument_types(), result, move |batch| {
            typed::apply(&function, &(), &batch)
        })
    }

    /// Like [`udf`](Self::udf), with a context that is lent as the first parameter.
    pub fn udf_with<C, A, F>(name: &str, function: F) -> Export
    where
        C: DeserializeOwned + 'static,
        F: RowFn<A, WithContext<C>, Output: UdfResult>,
    {
        let result = typed::result_type::<A, WithContext<C>, F>();
        let by_batch = move |context: &_, batch| typed::apply(&function, context, &batch);
        Export::scalar(name, F::argument_types(), result, WithContext, by_batch)
    }

    /// A scalar function over Arrow arrays. It gets its arguments as a batch's columns, in order, and returns a
    /// value for each row.
    pub fn arrow_udf(
        name: &str,
        arguments: impl IntoIterator<Item = DataType>,
        result: DataType,
        function: impl Fn(RecordBatch) -> FunctionResult<ArrayRef> + 'static,
    ) -> Export {
        Export::scalar(name, arguments, result, |()| (), move |(), batch| function(batch))
    }

    /// Marks a scalar function as giving different results for equal arguments, so that Spark neither merges nor
    /// repeats its calls. Other functions are unaffected.
    pub fn nondeterministic(mut self) -> Export {
        if self.description.metadata().get(KIND_KEY).is_some_and(|kind| kind == UDF) {
            self.description = of_kind(self.description, NONDETERMINISTIC_UDF);
        }
        self
    }

    fn scalar<C: DeserializeOwned + 'static, P: 'static>(
        name: &str,
        arguments: impl IntoIterator<Item = DataType>,
        result: DataType,
        prepare: fn(C) -> P,
        function: impl Fn(&P, RecordBatch) -> FunctionResult<ArrayRef> + 'static,
    ) -> Export {
        let types = arguments.into_iter().chain([result]).enumerate();
        let fields: Vec<_> =
            types.map(|(index, data_type)| Field::new(format!("_{index}"), data_type, true)).collect();
        let export = Export::dapply_with(name, Schema::new(fields), move |context, partition| {
            let context = prepare(context);
            Ok(by_batch(partition, move |arguments| function(&context, arguments)))
        });
        Export { description: of_kind(export.description, UDF), ..export }
    }
}

fn of_kind(description: Field, kind: &str) -> Field {
    description.with_metadata(HashMap::from([(KIND_KEY.to_owned(), kind.to_owned())]))
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Export").field(self.description.name()).finish()
    }
}
