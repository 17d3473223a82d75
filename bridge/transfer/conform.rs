//! Brings a user's batch into a canonical schema: by name, without loss, or not at all.

use std::sync::Arc;

use arrow::{
    array::{
        Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray,
        UInt64Array, new_null_array,
    },
    buffer::{NullBuffer, OffsetBuffer},
    compute::{nullif, take},
    datatypes::{DataType, Field, FieldRef, Fields, SchemaRef},
    error::ArrowError,
};

use super::{lossless, types, within};
use crate::error::{Error, Result};

/// Columns that already have their canonical type are checked, and not copied.
pub(crate) fn conform(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let found = batch.schema_ref().fields();
    let columns =
        conform_fields(found, batch.columns(), schema.fields(), None).map_err(|error| match error {
            Error::SchemaMismatch { reason, .. } => {
                Error::SchemaMismatch { reason, expected: describe(schema.fields()), found: describe(found) }
            }
            other => other,
        })?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(schema.clone(), columns, &options).map_err(Error::internal)
}

fn describe(fields: &Fields) -> String {
    let describe = |field: &FieldRef| {
        format!(
            "{} {}{}",
            field.name(),
            field.data_type(),
            if field.is_nullable() { "" } else { " not null" }
        )
    };
    fields.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// [`conform`] fills in the two schemas.
pub(super) fn mismatch(reason: String) -> Error {
    Error::SchemaMismatch { reason, expected: String::new(), found: String::new() }
}

/// Where each wanted field is. Names match exactly, or else as Spark matches them: ignoring case.
fn positions(found: &Fields, wanted: &Fields) -> Result<Vec<usize>> {
    if found.len() == wanted.len()
        && found.iter().zip(wanted).all(|(found, wanted)| found.name() == wanted.name())
    {
        return Ok((0..found.len()).collect());
    }
    let mut by_name = std::collections::HashMap::<_, Vec<_>>::new();
    for (index, field) in found.iter().enumerate() {
        by_name.entry(field.name().to_lowercase()).or_default().push(index);
    }
    let mut used = vec![false; found.len()];
    let mut positions = Vec::new();
    for name in wanted.iter().map(|field| field.name()) {
        let alike = by_name.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
        let exact: Vec<_> = alike.iter().copied().filter(|index| found[*index].name() == name).collect();
        match if exact.is_empty() { alike } else { &exact } {
            [] => return Err(mismatch(format!("column `{name}` is missing"))),
            [index] if !std::mem::replace(&mut used[*index], true) => positions.push(*index),
            _ => return Err(mismatch(format!("the name `{name}` is ambiguous"))),
        }
    }
    match used.iter().position(|used| !used) {
        Some(extra) => Err(mismatch(format!("column `{}` was not declared", found[extra].name()))),
        None => Ok(positions),
    }
}

/// `hidden` marks the rows whose enclosing struct is null. Their values do not count.
fn conform_fields(
    found: &Fields,
    arrays: &[ArrayRef],
    wanted: &Fields,
    hidden: Option<&NullBuffer>,
) -> Result<Vec<ArrayRef>> {
    let conform = |(position, field): (usize, &FieldRef)| conform_array(&arrays[position], field, hidden);
    positions(found, wanted)?.into_iter().zip(wanted).map(conform).collect()
}

fn conform_array(array: &ArrayRef, field: &Field, hidden: Option<&NullBuffer>) -> Result<ArrayRef> {
    let array = match (convert(array, field), hidden) {
        (Err(Error::Conversion { .. }), Some(hidden)) => {
            let mask = (!hidden.inner()).into();
            convert(&nullif(array, &mask).map_err(failed(field))?, field)?
        }
        (converted, _) => converted?,
    };
    let visible_nulls =
        |nulls: &NullBuffer| nulls.null_count() > 0 && !hidden.is_some_and(|hidden| hidden.contains(nulls));
    if !field.is_nullable() && array.nulls().is_some_and(visible_nulls) {
        return Err(mismatch(format!("column `{}` has a null, but is declared not null", field.name())));
    }
    Ok(array)
}

pub(super) fn failed(field: &Field) -> impl Fn(ArrowError) -> Error {
    |error| Error::conversion(field.name(), error)
}

fn convert(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    let nested = within(field.name());
    match (array.data_type(), field.data_type()) {
        (DataType::Null, wanted) => Ok(new_null_array(wanted, array.len())),
        (DataType::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            convert(&take(dictionary.values(), dictionary.keys(), None).map_err(failed(field))?, field)
        }
        (DataType::RunEndEncoded(_, values), _) => {
            convert(&lossless::cast(array, values.data_type(), field)?, field)
        }
        (DataType::Struct(found), DataType::Struct(wanted)) => {
            let array = array.as_struct();
            let children = conform_fields(found, array.columns(), wanted, array.nulls()).map_err(nested)?;
            let rebuilt = StructArray::try_new_with_length(
                wanted.clone(),
                children,
                array.nulls().cloned(),
                array.len(),
            );
            Ok(Arc::new(rebuilt.map_err(failed(field))?))
        }
        (DataType::List(_), DataType::List(element)) => {
            let list = array.as_list::<i32>();
            let (offsets, values) = visible_elements(list.offsets(), list.nulls(), list.values(), field)?;
            let values = conform_array(&values, element, None).map_err(nested)?;
            Ok(Arc::new(
                ListArray::try_new(element.clone(), offsets, values, list.nulls().cloned())
                    .map_err(failed(field))?,
            ))
        }
        (
            DataType::LargeList(element)
            | DataType::FixedSizeList(element, _)
            | DataType::ListView(element)
            | DataType::LargeListView(element),
            DataType::List(_),
        ) => {
            let nullable = Arc::new((**element).clone().with_nullable(true));
            convert(&lossless::cast(array, &DataType::List(nullable), field)?, field)
        }
        (DataType::Map(..), DataType::Map(entries, sorted)) => {
            let map = array.as_map();
            let pairs: ArrayRef = Arc::new(map.entries().clone());
            let (offsets, pairs) = visible_elements(map.offsets(), map.nulls(), &pairs, field)?;
            let (key, value) = types::entry_fields(entries)?;
            let columns = pairs.as_struct().columns().iter().zip([key, value]);
            let columns =
                columns.map(|(column, field)| conform_array(column, field, None)).collect::<Result<_>>();
            StructArray::try_new(vec![key.clone(), value.clone()].into(), columns.map_err(nested)?, None)
                .and_then(|pairs| {
                    MapArray::try_new(entries.clone(), offsets, pairs, map.nulls().cloned(), *sorted)
                })
                .map(|map| Arc::new(map) as ArrayRef)
                .map_err(failed(field))
        }
        _ => lossless::convert(array, field),
    }
}

/// Leaves out the elements that lie outside a slice or under a null, with offsets that start at zero.
fn visible_elements(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    values: &ArrayRef,
    field: &Field,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
    if nulls.is_some() && offsets.lengths().enumerate().any(|(row, length)| length > 0 && is_null(row)) {
        let ranges = (0..offsets.len() - 1)
            .map(|row| if is_null(row) { 0..0 } else { offsets[row] as u64..offsets[row + 1] as u64 });
        let values = take(values, &UInt64Array::from_iter_values(ranges.clone().flatten()), None)
            .map_err(failed(field))?;
        return Ok((OffsetBuffer::from_lengths(ranges.map(Iterator::count)), values));
    }
    let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    let offsets = if first == 0 { offsets.clone() } else { OffsetBuffer::from_lengths(offsets.lengths()) };
    Ok((offsets, values.slice(first, last - first)))
}
