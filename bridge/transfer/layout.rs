//! Tells the shim (`ArrowVectors.scala`) where a canonical batch's buffers are.
//!
//! A layout is the row count, then six words per array, parents first: length, null count, the validity
//! bits' address and first bit, and two words that depend on the type.

use arrow::{
    array::{Array, AsArray, RecordBatch},
    buffer::{BooleanBuffer, Buffer, OffsetBuffer},
    datatypes::DataType,
};

const WORD: usize = size_of::<i64>();

pub(crate) struct Layout {
    words: Vec<i64>,
    /// Each buffer, after the index of the word that holds its address.
    buffers: Vec<(usize, Buffer)>,
}

impl Layout {
    /// `batch` must come from `conform`, and have at most `i32::MAX` rows.
    pub fn of<'a>(rows: usize, columns: impl IntoIterator<Item = &'a dyn Array>) -> Layout {
        let mut layout = Layout { words: vec![rows as i64], buffers: Vec::new() };
        columns.into_iter().for_each(|column| layout.array(column));
        layout
    }

    pub fn of_batch(batch: &RecordBatch) -> Layout {
        Layout::of(batch.num_rows(), batch.columns().iter().map(AsRef::as_ref))
    }

    fn array(&mut self, array: &dyn Array) {
        self.words.extend([array.len() as i64, array.null_count() as i64]);
        match array.nulls() {
            Some(nulls) if nulls.null_count() > 0 => self.bits(nulls.inner()),
            _ => self.words.extend([0, 0]),
        }
        match array.data_type() {
            DataType::Null => self.words.extend([0, 0]),
            DataType::Boolean => self.bits(array.as_boolean().values()),
            DataType::Utf8 => {
                self.bytes(array.as_string::<i32>().offsets(), array.as_string::<i32>().values())
            }
            DataType::Binary => {
                self.bytes(array.as_binary::<i32>().offsets(), array.as_binary::<i32>().values())
            }
            DataType::List(_) => {
                self.elements(array.as_list::<i32>().offsets(), &[array.as_list::<i32>().values()])
            }
            DataType::Map(..) => {
                self.elements(array.as_map().offsets(), &[array.as_map().keys(), array.as_map().values()])
            }
            DataType::Struct(_) => {
                self.words.extend([0, 0]);
                array.as_struct().columns().iter().for_each(|child| self.array(child));
            }
            _ => {
                let (data, width) =
                    (array.to_data(), array.data_type().primitive_width().unwrap_or_default());
                self.buffer(data.buffers()[0].slice_with_length(data.offset() * width, data.len() * width));
                self.words.push(0);
            }
        }
    }

    fn buffer(&mut self, buffer: Buffer) {
        self.buffers.push((self.words.len(), buffer));
        self.words.push(0);
    }

    fn bits(&mut self, bits: &BooleanBuffer) {
        let (first_byte, first_bit) = (bits.offset() / 8, bits.offset() % 8);
        self.buffer(bits.inner().slice_with_length(first_byte, (first_bit + bits.len()).div_ceil(8)));
        self.words.push(first_bit as i64);
    }

    /// Returns the start and length of what the offsets cover. The shim counts from the first offset.
    fn offsets(&mut self, offsets: &OffsetBuffer<i32>) -> (usize, usize) {
        self.buffer(offsets.inner().inner().clone());
        (offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize)
    }

    fn bytes(&mut self, offsets: &OffsetBuffer<i32>, values: &Buffer) {
        let (start, length) = self.offsets(offsets);
        self.buffer(values.slice_with_length(start, length));
    }

    fn elements(&mut self, offsets: &OffsetBuffer<i32>, children: &[&arrow::array::ArrayRef]) {
        let (start, length) = self.offsets(offsets);
        self.words.push(0);
        children.iter().for_each(|child| self.array(&child.slice(start, length)));
    }

    /// The words with the buffers' own addresses. They stay valid while this layout or its batch lives.
    pub fn in_place(&self) -> Vec<i64> {
        let mut words = self.words.clone();
        for (word, buffer) in &self.buffers {
            words[*word] = buffer.as_ptr().expose_provenance() as i64;
        }
        words
    }

    pub fn packed_size(&self) -> usize {
        let buffers: usize = self.buffers.iter().map(|(_, buffer)| buffer.len().next_multiple_of(WORD)).sum();
        self.words.len() * WORD + buffers
    }

    /// Copies the words and then the buffers into `block`, with addresses counted from its start.
    pub fn pack(&self, block: &mut [u8]) {
        let mut words = self.words.clone();
        let mut position = words.len() * WORD;
        for (word, buffer) in &self.buffers {
            words[*word] = position as i64;
            block[position..position + buffer.len()].copy_from_slice(buffer);
            position += buffer.len().next_multiple_of(WORD);
        }
        for (slot, word) in block.as_chunks_mut().0.iter_mut().zip(words) {
            *slot = word.to_le_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, Int64Array, StringArray};

    use super::{super::*, RecordBatch};

    #[test]
    fn a_conformed_batch_is_described_by_its_own_addresses() {
        let numbers = Int64Array::from_iter_values(0..10).slice(3, 4);
        let names = StringArray::from_iter_values(["ab", "cd", "ef", "gh", "ij"]).slice(1, 4);
        let columns: [(_, ArrayRef); 2] = [("n", Arc::new(numbers.clone())), ("s", Arc::new(names.clone()))];
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let slices = conformed_slices(&batch, &canonical_schema(&batch.schema()).unwrap()).unwrap();

        let words = slices[0].1.in_place();
        let addresses = [
            numbers.values().as_ptr().addr(),
            names.offsets().as_ptr().addr(),
            names.value(0).as_ptr().addr(),
        ];
        assert_eq!([words[5], words[11], words[12]], addresses.map(|address| address as i64));
    }
}
