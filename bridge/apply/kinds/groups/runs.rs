//! Brings each group's rows together.

use std::{hash::Hash, iter};

use arrow::{
    array::{Array, RecordBatch},
    compute::interleave,
    datatypes::Schema,
    row::{RowConverter, Rows, SortField},
};
use foldhash::HashMap;

use crate::apply::{FunctionResult, Partition};

/// A run ends with the first group that brings it to this size, so it is still in the cache when it is used.
const RUN_ROWS: usize = 16_384;

/// Rows in the order of their groups.
pub struct Run {
    pub batch: RecordBatch,
    /// Where each new group begins. Rows before the first belong to the last group of the run before.
    pub starts: Vec<usize>,
}

pub type Runs = Box<dyn Iterator<Item = FunctionResult<Run>>>;

/// The columns whose bytes are equal exactly within a group. The shim has normalised them.
pub struct Identity {
    columns: Vec<usize>,
    converter: RowConverter,
}

impl Identity {
    pub fn new(schema: &Schema, columns: Vec<usize>) -> FunctionResult<Identity> {
        let fields = columns.iter().map(|column| SortField::new(schema.field(*column).data_type().clone()));
        Ok(Identity { converter: RowConverter::new(fields.collect())?, columns })
    }

    fn of(&self, batch: &RecordBatch) -> FunctionResult<Rows> {
        let columns: Vec<_> = self.columns.iter().map(|column| batch.column(*column).clone()).collect();
        Ok(self.converter.convert_columns(&columns)?)
    }
}

/// For a partition that Spark has sorted.
pub fn of_sorted(partition: Partition, identity: Identity) -> Runs {
    let mut last: Option<Vec<u8>> = None;
    Box::new(partition.map(move |batch| {
        let batch = batch?;
        if identity.columns.is_empty() {
            let starts = last.replace(Vec::new()).map_or(vec![0], |_| Vec::new());
            return Ok(Run { batch, starts });
        }
        let rows = identity.of(&batch)?;
        let before = |row: usize| if row == 0 { last.as_deref() } else { Some(rows.row(row - 1).data()) };
        let starts = (0..rows.num_rows()).filter(|row| before(*row) != Some(rows.row(*row).data())).collect();
        last = before(rows.num_rows()).map(<[u8]>::to_vec);
        Ok(Run { batch, starts })
    }))
}

/// Numbers groups in the order in which they first appear.
#[derive(Default)]
struct Numbering {
    /// Most identities fit in an integer, which needs no allocation and is quick to compare.
    short: HashMap<u128, u32>,
    long: HashMap<Box<[u8]>, u32>,
    sizes: Vec<u32>,
}

impl Numbering {
    fn count(&mut self, identity: &[u8]) -> u32 {
        let next = self.sizes.len() as u32;
        let number = if identity.len() < size_of::<u128>() {
            let mut bytes = [identity.len() as u8; size_of::<u128>()];
            bytes[..identity.len()].copy_from_slice(identity);
            number_of(&mut self.short, u128::from_le_bytes(bytes), next)
        } else {
            self.long
                .get(identity)
                .copied()
                .unwrap_or_else(|| number_of(&mut self.long, identity.into(), next))
        };
        match self.sizes.get_mut(number as usize) {
            Some(size) => *size += 1,
            None => self.sizes.push(1),
        }
        number
    }
}

fn number_of<K: Hash + Eq>(numbers: &mut HashMap<K, u32>, key: K, next: u32) -> u32 {
    *numbers.entry(key).or_insert(next)
}

/// For a partition that the shim has found to fit in memory, and so in 32-bit counts and offsets.
pub fn by_hash(partition: Partition, identity: &Identity) -> FunctionResult<Runs> {
    let (schema, mut numbering) = (partition.schema(), Numbering::default());
    let (mut batches, mut numbers) = (Vec::new(), Vec::new());
    for batch in partition {
        let batch = batch?;
        numbers.push(identity.of(&batch)?.iter().map(|row| numbering.count(row.data())).collect::<Vec<_>>());
        batches.push(batch);
    }
    let Numbering { sizes, .. } = numbering;
    let order = counting_sort(&sizes, numbers);
    let (mut sizes, mut done) = (sizes.into_iter(), 0);
    Ok(Box::new(iter::from_fn(move || {
        let (mut starts, mut rows) = (Vec::new(), 0);
        for size in sizes.by_ref() {
            starts.push(rows);
            rows += size as usize;
            if rows >= RUN_ROWS {
                break;
            }
        }
        let picks: Vec<_> =
            order[done..][..rows].iter().map(|(batch, row)| (*batch as usize, *row as usize)).collect();
        done += rows;
        let column = |index| {
            let sources: Vec<&dyn Array> = batches.iter().map(|batch| batch.column(index).as_ref()).collect();
            interleave(&sources, &picks)
        };
        (rows > 0).then(|| {
            let columns = (0..schema.fields().len()).map(column).collect::<Result<_, _>>()?;
            Ok(Run { batch: RecordBatch::try_new(schema.clone(), columns)?, starts })
        })
    })))
}

/// Each row's batch and position there, in the order of the groups' numbers.
fn counting_sort(sizes: &[u32], numbers: Vec<Vec<u32>>) -> Vec<(u32, u32)> {
    let mut total = 0;
    let advance = |size: &u32| {
        total += size;
        total - size
    };
    let mut places: Vec<u32> = sizes.iter().map(advance).collect();
    let mut order = vec![(0, 0); total as usize];
    for (batch, numbers) in (0..).zip(numbers) {
        for (row, number) in (0..).zip(numbers) {
            let place = &mut places[number as usize];
            order[*place as usize] = (batch, row);
            *place += 1;
        }
    }
    order
}
