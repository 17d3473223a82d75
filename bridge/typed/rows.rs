//! Whole rows, to and from batches.

use std::{iter, marker::PhantomData, ops::Range, sync::Arc};

use arrow::{
    array::{RecordBatch, RecordBatchOptions, StructArray},
    datatypes::{DataType, Field, FieldRef, Schema, SchemaRef},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    bind::{self, Source, Values},
    builder::Builder,
    read::Cell,
    shape::Shape,
    trace::shape_of,
};
use crate::{
    error::{Error, Result},
    transfer,
};

const BATCH_ROWS: usize = 8_192;
const BATCH_BYTES: usize = 8 << 20;

/// The columns of a row type. Only an `Option` is nullable.
///
/// A struct's columns are its fields, a tuple's are `_1`, `_2` and so on, and any other type is one column, `value`.
pub fn schema_of<'de, T: Deserialize<'de>>() -> Result<SchemaRef> {
    shape_of::<T>()?.schema()
}

/// A batch's rows, by the rules of [`collect_as`](crate::DataFrame::collect_as).
pub fn batch_to_rows<T: DeserializeOwned>(batch: &RecordBatch) -> Result<Vec<T>> {
    let batch = transfer::conform(batch, &transfer::canonical_schema(batch.schema_ref())?)?;
    RowReader::new()?.rows(&batch)?.collect()
}

/// One batch of these rows, with the columns of [`schema_of`].
pub fn rows_to_batch<'de, T: Serialize + Deserialize<'de>>(rows: &[T]) -> Result<RecordBatch> {
    RowWriter::new::<T>(None)?.batch(rows)
}

/// One batch of these rows, in the types that Spark would give `schema`. Each value must fit exactly.
pub fn rows_to_batch_with_schema<'de, T: Serialize + Deserialize<'de>>(
    schema: &Schema,
    rows: &[T],
) -> Result<RecordBatch> {
    RowWriter::new::<T>(Some(schema))?.batch(rows)
}

/// The row as a whole, so that it is read and written as any struct is.
fn row_field(schema: &Schema) -> FieldRef {
    Arc::new(Field::new("", DataType::Struct(schema.fields().clone()), false))
}

/// Reads batches of canonical types as `T`.
pub(crate) struct RowReader<T> {
    shape: Shape,
    row: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> RowReader<T> {
    pub fn new() -> Result<RowReader<T>> {
        Ok(RowReader { shape: shape_of::<T>()?, row: PhantomData })
    }

    /// Fails at once if the columns do not fit, even with no rows.
    pub fn rows(&self, batch: &RecordBatch) -> Result<Rows<T>> {
        let (shape, fields) = (&self.shape, batch.schema_ref().fields());
        let source = match &fields[..] {
            _ if shape.is_record() => {
                let values = bind::record(shape, fields, batch.columns())?;
                Source { field: row_field(batch.schema_ref()), rust: shape.rust, nulls: None, values }
            }
            [only] => bind::column(shape, only, batch.column(0))?,
            _ => return Err(bind::wrong_count(shape, 1, fields).into()),
        };
        Ok(Rows { source, is_record: shape.is_record(), left: 0..batch.num_rows(), row: PhantomData })
    }
}

/// One batch's rows, each made when it is asked for.
pub(crate) struct Rows<T> {
    source: Source,
    is_record: bool,
    left: Range<usize>,
    row: PhantomData<fn() -> T>,
}

impl<T> Rows<T> {
    /// The columns that are read, if they are chosen by name.
    pub fn named_columns(&self) -> Option<Vec<&str>> {
        let (Values::Struct(members), true) = (&self.source.values, self.is_record) else { return None };
        Some(members.iter().map(|(_, column)| column.field.name().as_str()).collect())
    }
}

impl<T: DeserializeOwned> Iterator for Rows<T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let cell = Cell { source: &self.source, row: self.left.next()? };
        Some(if self.is_record { T::deserialize(cell) } else { cell.read(PhantomData) }.map_err(Error::from))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

/// Writes rows of one type. It cannot be used after an error.
pub(crate) struct RowWriter {
    schema: SchemaRef,
    is_record: bool,
    builder: Builder,
}

impl RowWriter {
    /// With no schema given, it is derived.
    pub fn new<'de, T: Deserialize<'de>>(schema: Option<&Schema>) -> Result<RowWriter> {
        let shape = shape_of::<T>()?;
        let schema = schema.map_or_else(|| shape.schema(), transfer::canonical_schema)?;
        if !shape.is_record() && schema.fields().len() != 1 {
            return Err(bind::wrong_count(&shape, 1, schema.fields()).into());
        }
        Ok(RowWriter { builder: Builder::new(row_field(&schema)), is_record: shape.is_record(), schema })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The rows in batches of modest size, each made when it is asked for.
    pub fn batches(
        mut self,
        rows: impl Iterator<Item: Serialize>,
    ) -> impl Iterator<Item = Result<RecordBatch>> {
        let mut rows = rows.fuse();
        iter::from_fn(move || {
            while self.builder.len() < BATCH_ROWS
                && self.builder.bytes() < BATCH_BYTES
                && let Some(row) = rows.next()
            {
                if let Err(error) = self.push(&row) {
                    return Some(Err(error));
                }
            }
            (self.builder.len() > 0).then(|| self.finish())
        })
    }

    fn batch(mut self, rows: &[impl Serialize]) -> Result<RecordBatch> {
        rows.iter().try_for_each(|row| self.push(row))?;
        self.finish()
    }

    #[inline]
    fn push(&mut self, row: &impl Serialize) -> Result<()> {
        Ok(if self.is_record {
            row.serialize(&mut self.builder)
        } else {
            (row,).serialize(&mut self.builder)
        }?)
    }

    fn finish(&mut self) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.builder.len()));
        let (_, columns, _) = StructArray::from(self.builder.finish()?).into_parts();
        Ok(RecordBatch::try_new_with_options(self.schema(), columns, &options)?)
    }
}
