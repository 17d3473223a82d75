//! Reductions, by key and of everything.

use std::{hash::Hash, marker::PhantomData};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Dataset, Steps,
    adapters::{Each, Fold},
    combine::{Combine, Merge, Table},
    steps::{FrameRows, Marker},
};
use crate::{
    apply::{Context, FunctionResult, Task},
    error::{Error, Result},
    sql::DataFrame,
    typed::Block,
};

/// The most partial results that an automatic `reduce` brings to one place.
const WIDEST_STAGE: usize = 256;

impl<S, K, V> Dataset<S>
where
    S: Steps<Item = (K, V)>,
    K: Hash + Eq + Serialize + DeserializeOwned + 'static,
    V: Serialize + DeserializeOwned + 'static,
{
    /// One pair for each key, in no particular order, whose value is all of that key's values combined.
    ///
    /// `combine` must be associative; it meets values in the dataset's order. Each task combines its own pairs
    /// before the shuffle, in bounded memory.
    #[track_caller]
    pub fn reduce_by_key<F>(&self, combine: F) -> Result<Dataset<impl Steps<Item = (K, V)> + use<S, K, V, F>>>
    where
        F: Fn(V, V) -> V + Copy + Send + Sync + 'static,
    {
        self.reduce_by_key_with(&(), move |(), left, right| Ok(combine(left, right)))
    }

    /// Like [`reduce_by_key`](Self::reduce_by_key), with the context and errors of [`map_with`](Self::map_with).
    #[track_caller]
    pub fn reduce_by_key_with<C, F>(
        &self,
        context: &C,
        combine: F,
    ) -> Result<Dataset<impl Steps<Item = (K, V)> + use<S, K, V, C, F>>>
    where
        C: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, V, V) -> FunctionResult<V> + Copy + Send + Sync + 'static,
    {
        let (name, context) = ("reduce_by_key", Some(Context::new(context)?));
        let combined = self.step(name, context.clone(), Combine(Marker::<C>::default(), combine));
        Ok(gathered(&combined.rows("shuffle", None)?)?.merge_groups(
            name,
            context,
            move |context: &C, _, blocks| {
                let mut table = Table::<K, V>::new();
                for block in blocks {
                    for pair in block.values()? {
                        table.add(pair, |left, right| combine(context, left, right))?;
                    }
                }
                Ok(table.into_pairs())
            },
        ))
    }
}

impl<S: Steps<Item: Serialize + DeserializeOwned>> Dataset<S> {
    /// All the elements combined, or `None` if there are none.
    ///
    /// `combine` must be associative; it meets elements in order, and runs in this process too. With more than
    /// about 256 partitions, their results are combined as a [tree](Self::tree_reduce).
    #[track_caller]
    pub fn reduce<F>(&self, combine: F) -> Result<Option<S::Item>>
    where
        F: Fn(S::Item, S::Item) -> S::Item + Copy + Send + Sync + 'static,
    {
        let partitions = self.partitions()?;
        self.reduce_in_stages(partitions, 1 + partitions.saturating_sub(1).max(1).ilog(WIDEST_STAGE), combine)
    }

    /// Like [`reduce`](Self::reduce), in at most `depth` stages. At depth 1 every partition's result comes to this
    /// process; a deeper tree suits large results.
    #[track_caller]
    pub fn tree_reduce<F>(&self, depth: u32, combine: F) -> Result<Option<S::Item>>
    where
        F: Fn(S::Item, S::Item) -> S::Item + Copy + Send + Sync + 'static,
    {
        if depth == 0 {
            return Err(Error::InvalidArgument("the depth of tree_reduce must be at least 1".to_owned()));
        }
        self.reduce_in_stages(self.partitions()?, depth, combine)
    }

    fn partitions(&self) -> Result<usize> {
        self.frame.call_in("Datasets", "partitions", [])?.try_into()
    }

    /// Neighbouring results share a group, so that each stage keeps their order.
    #[track_caller]
    fn reduce_in_stages<F>(&self, partitions: usize, depth: u32, combine: F) -> Result<Option<S::Item>>
    where
        F: Fn(S::Item, S::Item) -> S::Item + Copy + Send + Sync + 'static,
    {
        let width = (partitions as f64).powf(1.0 / f64::from(depth)).ceil().max(2.0) as i64;
        let context = Some(Context::new(&width)?);
        let fold = move |blocks: &mut dyn Iterator<Item = Block>| -> Result<Option<S::Item>> {
            let mut total = None;
            for block in blocks {
                total = total.into_iter().chain(block.values()?).reduce(combine);
            }
            Ok(total)
        };
        let numbered = |width: &i64, result: S::Item| -> FunctionResult<_> {
            let partition = i64::from(Task::current()?.partition_id());
            Ok(Some(Block::of(&result, partition / width, partition)?))
        };
        let numbered = Each(Marker::<i64>::default(), numbered);
        let partial = self.then(Fold(combine)).step("reduce", context.clone(), numbered);
        let (mut results, mut count) = (partial.rows("send", None)?, partitions);
        for _ in 1..depth {
            if count <= width as usize {
                break;
            }
            let merged = gathered(&results)?.merge_groups(
                "reduce",
                context.clone(),
                move |width: &i64, group, blocks| {
                    Ok(fold(blocks)?.map(|result| Block::of(&result, group / width, group)).transpose()?)
                },
            );
            (results, count) = (merged.rows("send", None)?, count.div_ceil(width as usize));
        }
        let mut results = results.collect_as::<Block>()?;
        results.sort_by_key(|block| block.order);
        fold(&mut results.into_iter())
    }
}

fn gathered(blocks: &DataFrame) -> Result<Dataset<FrameRows<Block>>> {
    Ok(Dataset::new(blocks.derived(blocks.call_in("Datasets", "gather", [])?)?, FrameRows(PhantomData)))
}

impl Dataset<FrameRows<Block>> {
    /// The step after the shuffle: `merge` gets each group's number and blocks.
    #[track_caller]
    fn merge_groups<C, I, F>(
        &self,
        name: &str,
        context: Option<Context>,
        merge: F,
    ) -> Dataset<impl Steps<Item = I::Item> + use<C, I, F>>
    where
        C: DeserializeOwned + 'static,
        F: Fn(&C, i64, &mut dyn Iterator<Item = Block>) -> FunctionResult<I> + Copy + Send + Sync + 'static,
        I: IntoIterator + 'static,
    {
        self.step(name, context, Merge(PhantomData, merge))
    }
}
