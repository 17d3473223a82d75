//! Combines pairs by key in bounded memory, before and after a shuffle.

use std::{
    hash::{BuildHasher, Hash},
    iter,
};

use foldhash::{HashMap, fast::RandomState, quality::FixedState};
use serde::{Serialize, de::DeserializeOwned};

use super::steps::{Adapter, Failure, Marker};
use crate::{
    apply::{FunctionResult, Task},
    error::Result,
    typed::{Block, encoded_size},
};

/// Keys fall into this many groups. After the shuffle a task holds one group at a time.
const GROUPS: usize = 1 << 14;
/// A table that may have grown to this size is measured, and sent on if it has reached half of it.
const TABLE_BYTES: usize = 64 << 20;
/// What an entry takes beyond its own size and encoding: spare slots and the allocator's rounding.
const ENTRY_OVERHEAD: usize = 32;
/// After a pair as large as this, the next one is measured too.
const LARGE_PAIR: usize = 16 << 10;
const LONGEST_STRIDE: usize = 97;

/// A value is `None` only while it is being combined.
/// Unlike the standard map's, this one's `entry` is inlined.
pub(super) struct Table<K, V>(hashbrown::HashMap<K, Option<V>, RandomState>);

impl<K: Hash + Eq + Serialize, V: Serialize> Table<K, V> {
    pub fn new() -> Table<K, V> {
        Table(Default::default())
    }

    #[inline]
    pub fn add(
        &mut self,
        (key, value): (K, V),
        combine: impl Fn(V, V) -> FunctionResult<V>,
    ) -> FunctionResult<()> {
        let slot = self.0.entry(key).or_default();
        *slot = Some(match slot.take() {
            Some(earlier) => combine(earlier, value)?,
            None => value,
        });
        Ok(())
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (K, V)> {
        self.0.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }

    fn weigh(pair: &impl Serialize, scratch: &mut Vec<u8>) -> Result<usize> {
        Ok(encoded_size(pair, scratch)? + size_of::<(K, V)>() + ENTRY_OVERHEAD)
    }

    /// Takes pairs until they end or the table is full. Values can grow as they combine, so counting keys would
    /// not do. The input is sampled, at strides that vary so that no pattern in it is missed.
    fn fill(
        &mut self,
        pairs: impl Iterator<Item = (K, V)>,
        combine: impl Fn(V, V) -> FunctionResult<V>,
    ) -> FunctionResult<()> {
        let (mut at_most, mut scratch) = (0, Vec::new());
        let (mut samples, mut stride, mut unweighed) = (0, 1, 0);
        for pair in pairs {
            unweighed += 1;
            if unweighed == stride {
                let bytes = Self::weigh(&pair, &mut scratch)?;
                at_most += bytes * stride;
                samples += 1;
                (stride, unweighed) = (if bytes < LARGE_PAIR { 1 + samples % LONGEST_STRIDE } else { 1 }, 0);
            }
            self.add(pair, &combine)?;
            if at_most > TABLE_BYTES {
                at_most = self.0.iter().map(|entry| Self::weigh(&entry, &mut scratch)).sum::<Result<_>>()?;
                if at_most > TABLE_BYTES / 2 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Every task must put a key in the same group, so this hash has a fixed seed.
    fn into_blocks(self, order: i64) -> Result<Vec<Block>> {
        let mut blocks = HashMap::<usize, Block>::default();
        for pair in self.into_pairs() {
            let group = FixedState::default().hash_one(&pair.0) as usize % GROUPS;
            blocks.entry(group).or_insert_with(|| Block::new(group as i64, order)).push(&pair)?;
        }
        Ok(blocks.into_values().collect())
    }
}

/// The step before the shuffle.
#[derive(Clone, Copy)]
pub(super) struct Combine<M, F>(pub M, pub F);

impl<K, V, C, F> Adapter<(K, V)> for Combine<Marker<C>, F>
where
    K: Hash + Eq + Serialize + 'static,
    V: Serialize + 'static,
    C: DeserializeOwned + 'static,
    F: Fn(&C, V, V) -> FunctionResult<V> + Copy + Send + Sync + 'static,
{
    type Context = C;
    type Item = Block;

    fn adapt(
        self,
        context: C,
        input: impl Iterator<Item = (K, V)> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = Block> + 'static {
        let mut input = input.fuse();
        let tables = (0..).map_while(move |round: i64| {
            let (mut table, partition) = (Table::new(), failure.catch(Task::current())?.partition_id());
            failure.catch(table.fill(&mut input, |left, right| self.1(&context, left, right)))?;
            let has_pairs = failure.is_clear() && !table.0.is_empty();
            has_pairs.then(|| failure.catch(table.into_blocks(i64::from(partition) << 32 | round)))?
        });
        tables.flatten()
    }
}

/// The step after a shuffle, in which each group's blocks are adjacent.
#[derive(Clone, Copy)]
pub(super) struct Merge<M, F>(pub M, pub F);

impl<C, I, F> Adapter<Block> for Merge<Marker<C>, F>
where
    C: DeserializeOwned + 'static,
    F: Fn(&C, i64, &mut dyn Iterator<Item = Block>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
    I: IntoIterator + 'static,
{
    type Context = C;
    type Item = I::Item;

    fn adapt(
        self,
        context: C,
        input: impl Iterator<Item = Block> + 'static,
        failure: Failure,
    ) -> impl Iterator<Item = I::Item> + 'static {
        let mut blocks = input.peekable();
        let groups = iter::from_fn(move || {
            let group = blocks.peek()?.group;
            let merged =
                self.1(&context, group, &mut iter::from_fn(|| blocks.next_if(|block| block.group == group)));
            failure.catch(merged).filter(|_| failure.is_clear())
        });
        groups.flatten()
    }
}
