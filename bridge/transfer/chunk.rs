//! Decodes the chunks that the shim's `ChunkWriter` writes.
//!
//! A chunk is 8-byte words: the row count; for each column an encoding and that encoding's sections;
//! then, if any column is encoded as rows, one section per `UnsafeRow`. A section is a length and that
//! many bytes, padded to a word. A nested column is followed by its children, unless they are empty.

use std::{ptr, slice};

use arrow::{
    array::{ArrayRef, RecordBatch, RecordBatchOptions, new_empty_array},
    datatypes::{Field, SchemaRef},
};

use super::{
    arena::Arena,
    arrays::{Source, Span, malformed},
    columns, rows, within,
};
use crate::{
    error::{Error, Result},
    jvm::{Arguments, Value},
};

const IN_ROWS: usize = 0;
const FIXED_WIDTH: usize = 1;
const BYTES: usize = 2;
const DICTIONARY: usize = 3;
const NESTED: usize = 4;

pub(crate) struct Decoder {
    schema: SchemaRef,
    arena: Arena,
}

impl Decoder {
    pub fn new(schema: SchemaRef) -> Decoder {
        Decoder { schema, arena: Arena::default() }
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn decode(&self, chunk: &[u8]) -> Result<RecordBatch> {
        let source = Source { chunk, arena: &self.arena };
        let mut reader = Reader { source, position: 0 };
        let rows = reader.word()?;
        let columns = self.schema.fields().iter().map(|field| reader.column(field, rows));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let in_rows: Vec<_> = self
            .schema
            .fields()
            .iter()
            .zip(&columns)
            .filter(|(_, column)| column.is_none())
            .map(|(field, _)| field.clone())
            .collect();
        let mut from_rows = if in_rows.is_empty() {
            Vec::new().into_iter()
        } else {
            let starts = (0..rows)
                .map(|_| reader.sections().map(|[row]| Some(row.start)))
                .collect::<Result<Vec<_>>>()?;
            rows::fields(source, &in_rows, &starts)?.into_iter()
        };
        let columns: Vec<_> =
            columns.into_iter().filter_map(|column| column.or_else(|| from_rows.next())).collect();

        let mut pairs = self.schema.fields().iter().zip(&columns);
        if let Some((field, _)) =
            pairs.find(|(field, column)| !field.is_nullable() && column.null_count() > 0)
        {
            return Err(Error::conversion(
                field.name(),
                "Spark gave a null, though its schema says there is none",
            ));
        }
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(self.schema.clone(), columns, &options).map_err(Error::internal)
    }
}

struct Reader<'a> {
    source: Source<'a>,
    position: usize,
}

impl Reader<'_> {
    /// `None` if the column is in the rows.
    fn column(&mut self, field: &Field, rows: usize) -> Result<Option<ArrayRef>> {
        let source = self.source;
        Ok(Some(match self.word()? {
            IN_ROWS => return Ok(None),
            FIXED_WIDTH => columns::fixed_width(source, field, rows, self.sections()?)?,
            BYTES => columns::bytes(source, field, rows, self.sections()?)?,
            DICTIONARY => columns::dictionary(source, field, rows, self.sections()?)?,
            NESTED => columns::nested(source, field, rows, self.sections()?, |child, rows| match rows {
                0 => Ok(new_empty_array(child.data_type())),
                _ => self.column(child, rows).map_err(within(field.name()))?.ok_or_else(malformed),
            })?,
            _ => return Err(malformed()),
        }))
    }

    fn word(&mut self) -> Result<usize> {
        self.position += 8;
        self.source.size(self.position - 8)
    }

    fn sections<const N: usize>(&mut self) -> Result<[Span; N]> {
        let mut sections = [Span::default(); N];
        for section in &mut sections {
            let length = self.word()?;
            *section = Span { start: self.position, length };
            self.position += length.next_multiple_of(8);
        }
        Ok(sections)
    }
}

/// Reads the chunk that the shim passes next: bytes from another JVM, or an address and length in this one.
pub(crate) fn with_chunk<T>(arguments: &mut Arguments, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    match arguments.take_value() {
        Value::Bytes(chunk) => read(&chunk),
        address => {
            let (address, length): (usize, usize) = (address.try_into()?, arguments.take()?);
            // SAFETY: only the shim's `ChunkBuffer` supplies these. It zeroes what it allocates, and neither
            // writes to nor frees it until this thread returns to the JVM or calls it again.
            read(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), length) })
        }
    }
}
