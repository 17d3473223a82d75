//! The forms in which callers give data and schemas.

use std::{collections::HashSet, marker::PhantomData, sync::Arc};

use arrow::{
    array::{RecordBatch, RecordBatchReader},
    datatypes::{Schema, SchemaRef},
};
use serde::{Deserialize, Serialize};

use super::session::Spark;
use crate::{
    error::{Error, Result},
    transfer,
    typed::RowWriter,
};

/// A schema: DDL text such as `"id long, name string"`, or an Arrow schema.
pub trait IntoSchema {
    /// The schema in the Arrow types that Spark gives back.
    fn into_schema(self, spark: &Spark) -> Result<SchemaRef>;
}

impl Spark {
    /// A schema as the shim takes it.
    pub(super) fn schema_json(&self, schema: impl IntoSchema) -> Result<String> {
        transfer::schema_to_json(&*schema.into_schema(self)?)
    }
}

impl IntoSchema for &str {
    fn into_schema(self, spark: &Spark) -> Result<SchemaRef> {
        transfer::schema_from_json(&String::try_from(spark.session.call("parseSchema", [self.into()])?)?)
    }
}

impl IntoSchema for &Schema {
    fn into_schema(self, _: &Spark) -> Result<SchemaRef> {
        transfer::canonical_schema(self)
    }
}

macro_rules! schema_by_reference {
    ($($type:ty => $borrowed:ty),*) => {$(
        impl IntoSchema for $type {
            fn into_schema(self, spark: &Spark) -> Result<SchemaRef> {
                let borrowed: $borrowed = &self;
                borrowed.into_schema(spark)
            }
        }
    )*};
}

schema_by_reference!(String => &str, &String => &str, Schema => &Schema, SchemaRef => &Schema, &SchemaRef => &Schema);

/// Data for [`Spark::create_dataframe`]: Arrow batches, or a `Vec`, slice or array of serde rows.
///
/// `Kind` only keeps the implementations apart, and is inferred.
pub trait IntoBatches<Kind> {
    /// The schema, and the batches that follow it.
    fn into_batches(self) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>>)>;
}

impl IntoBatches<RecordBatch> for RecordBatch {
    fn into_batches(self) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>>)> {
        Ok((self.schema(), [Ok(self)].into_iter()))
    }
}

impl<B: AsRef<[RecordBatch]>> IntoBatches<Vec<RecordBatch>> for B {
    fn into_batches(self) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>>)> {
        let batches = self.as_ref().to_vec();
        let no_schema = "an empty list of batches has no schema; pass RecordBatch::new_empty(schema)";
        let first = batches.first().ok_or_else(|| Error::InvalidArgument(no_schema.to_owned()))?.schema();
        let others = batches.iter().map(RecordBatch::schema_ref).filter(|schema| **schema != first);
        let nullable = others.flat_map(|schema| schema.fields()).filter(|field| field.is_nullable());
        let nullable_elsewhere: HashSet<_> = nullable.map(|field| field.name().clone()).collect();
        let fields = first.fields().iter().map(|field| {
            (**field).clone().with_nullable(field.is_nullable() || nullable_elsewhere.contains(field.name()))
        });
        Ok((Arc::new(Schema::new(fields.collect::<Vec<_>>())), batches.into_iter().map(Ok)))
    }
}

impl<R: RecordBatchReader> IntoBatches<Box<dyn RecordBatchReader>> for R {
    fn into_batches(self) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>>)> {
        Ok((self.schema(), self.map(|batch| batch.map_err(Error::from))))
    }
}

// One by one, because a blanket implementation would leave `Kind` ambiguous for a list of batches.
macro_rules! rows_in {
    ($($list:ty $(where $length:ident)?),*) => {$(
        impl<'de, T: Serialize + Deserialize<'de> $(, const $length: usize)?> IntoBatches<PhantomData<&'de ()>> for $list {
            fn into_batches(self) -> Result<(SchemaRef, impl Iterator<Item = Result<RecordBatch>>)> {
                let writer = RowWriter::new::<T>(None)?;
                Ok((writer.schema(), writer.batches(self.into_iter())))
            }
        }
    )*};
}

rows_in!(Vec<T>, &Vec<T>, &[T], [T; N] where N, &[T; N] where N);

#[cfg(test)]
mod tests {
    use arrow::datatypes::{DataType, Field};

    use super::*;

    #[test]
    fn a_column_is_nullable_if_it_is_in_any_batch() {
        let batch = |columns: [(&str, bool); 3]| {
            let fields = columns.map(|(name, nullable)| Field::new(name, DataType::Int64, nullable));
            RecordBatch::new_empty(Arc::new(Schema::new(fields.to_vec())))
        };
        let batches = vec![
            batch([("a", true), ("b", false), ("c", false)]),
            batch([("c", true), ("b", false), ("a", false)]),
        ];
        assert_eq!(
            batches.into_batches().unwrap().0,
            batch([("a", true), ("b", false), ("c", true)]).schema()
        );
    }
}
