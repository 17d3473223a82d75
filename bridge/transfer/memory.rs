//! Measures arrays, and counts the memory that the process holds against its limits.

use std::sync::atomic::{AtomicU64, Ordering};

use arrow::{
    array::{Array, AsArray},
    datatypes::DataType,
};

/// One holder's part of a total that the whole process shares. Dropping it gives the part back.
pub(crate) struct Claim {
    total: &'static AtomicU64,
    bytes: u64,
}

impl Claim {
    pub fn on(total: &'static AtomicU64) -> Claim {
        Claim { total, bytes: 0 }
    }

    /// Returns the new total.
    pub fn add(&mut self, bytes: u64) -> u64 {
        self.bytes += bytes;
        self.total.fetch_add(bytes, Ordering::Relaxed) + bytes
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// About the size of an array's own rows. Arrow's measures are slower, or count all that a slice was cut from.
pub(crate) fn bytes_in(array: &dyn Array) -> usize {
    let span = |offsets: &[i32]| (offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize);
    let elements = |offsets, values: &dyn Array| {
        let (start, length) = span(offsets);
        length.max(bytes_in(&values.slice(start, length)))
    };
    match array.data_type() {
        DataType::Utf8 => span(array.as_string::<i32>().value_offsets()).1,
        DataType::Binary => span(array.as_binary::<i32>().value_offsets()).1,
        DataType::List(_) => {
            elements(array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values())
        }
        DataType::Map(..) => elements(array.as_map().value_offsets(), array.as_map().entries()),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|column| bytes_in(column)).sum(),
        DataType::Boolean | DataType::Null => array.len() / 8,
        other => other
            .primitive_width()
            .map_or_else(|| array.get_buffer_memory_size(), |width| width * array.len()),
    }
}

/// How many strings, byte strings, lists and maps an array holds, at any depth. Nulls are left out.
pub(crate) fn variable_values_in(array: &dyn Array) -> usize {
    let values = array.len() - array.null_count();
    match array.data_type() {
        DataType::Utf8 | DataType::Binary => values,
        DataType::List(_) => values + variable_values_in(array.as_list::<i32>().values()),
        DataType::Map(..) => values + variable_values_in(array.as_map().entries()),
        DataType::Struct(_) => {
            array.as_struct().columns().iter().map(|column| variable_values_in(column)).sum()
        }
        _ => 0,
    }
}
