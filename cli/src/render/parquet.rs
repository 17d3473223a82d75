//! Parquet, with the columns encoded on all cores.

use std::io::Write;

use anyhow::Result;
use parquet::{
    arrow::{
        ArrowWriter,
        arrow_writer::{ArrowColumnWriter, compute_leaves},
    },
    basic::Compression,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
};
use rayon::prelude::*;
use sparkbridge::DataFrame;

use super::{each_batch, require_distinct_names};

const ROW_GROUP_BYTES: usize = 128 << 20;
const ROW_GROUP_ROWS: usize = 1 << 20;

pub fn write(frame: &DataFrame, out: &mut (dyn Write + Send)) -> Result<()> {
    let schema = frame.schema()?;
    require_distinct_names(&schema)?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let (mut file, factory) =
        ArrowWriter::try_new(out, schema.clone(), Some(properties))?.into_serialized_writer()?;
    let (mut columns, mut rows) = (factory.create_column_writers(0)?, 0);
    each_batch(frame, |batch| {
        let mut leaves = Vec::new();
        for (field, column) in schema.fields().iter().zip(batch.columns()) {
            leaves.extend(compute_leaves(field, column)?);
        }
        columns.par_iter_mut().zip(leaves).try_for_each(|(column, leaf)| column.write(&leaf))?;
        rows += batch.num_rows();
        let bytes: usize = columns.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum();
        if rows >= ROW_GROUP_ROWS || bytes >= ROW_GROUP_BYTES {
            write_row_group(std::mem::take(&mut columns), &mut file)?;
            (columns, rows) = (factory.create_column_writers(file.flushed_row_groups().len())?, 0);
        }
        Ok(())
    })?;
    if rows > 0 {
        write_row_group(columns, &mut file)?;
    }
    Ok(file.close().map(drop)?)
}

fn write_row_group(
    columns: Vec<ArrowColumnWriter>,
    file: &mut SerializedFileWriter<impl Write + Send>,
) -> Result<()> {
    let mut group = file.next_row_group()?;
    for column in columns {
        column.close()?.append_to_row_group(&mut group)?;
    }
    Ok(group.close().map(drop)?)
}
