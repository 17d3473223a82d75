//! The figure by which the sides' answers are compared. `checksum.py` gives the same.

use std::fmt;

use super::arrow::{
    array::{Array, AsArray, RecordBatch},
    compute::{cast, sum},
    datatypes::{DataType, Decimal128Type, Int64Type},
    error::ArrowError,
};

pub struct Checksum {
    rows: usize,
    total: u64,
}

impl Checksum {
    pub fn of(batches: &[RecordBatch]) -> Result<Checksum, ArrowError> {
        let mut checksum = Checksum { rows: 0, total: 0 };
        for batch in batches {
            checksum.rows += batch.num_rows();
            for (weight, column) in (1..).zip(batch.columns()) {
                checksum.total = checksum.total.wrapping_add((weight * total(column)?) as u64);
            }
        }
        Ok(checksum)
    }
}

/// The sum of the numbers and of the strings' lengths, at any depth.
fn total(array: &dyn Array) -> Result<i128, ArrowError> {
    Ok(match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().offsets().lengths().sum::<usize>() as i128,
        DataType::Decimal128(..) => sum(array.as_primitive::<Decimal128Type>()).unwrap_or(0),
        DataType::List(_) => total(array.as_list::<i32>().values())?,
        DataType::Map(..) => total(array.as_map().entries())?,
        DataType::Struct(_) => {
            array.as_struct().columns().iter().map(|child| total(child)).sum::<Result<_, _>>()?
        }
        _ => sum(cast(array, &DataType::Int64)?.as_primitive::<Int64Type>()).unwrap_or(0).into(),
    })
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows, {}", self.rows, self.total)
    }
}
