//! Where datasets come from.

use std::{marker::PhantomData, path::Path};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Dataset, Steps, Stored,
    adapters::{Each, Flatten},
    lines::Lines,
    steps::FrameRows,
};
use crate::{
    apply::FunctionResult,
    error::{Error, Result},
    launch::SHIM_PACKAGE,
    sql::{DataFrame, Spark},
    transfer,
    typed::{self, Block, RowReader, RowWriter},
};

const MAX_PARTITIONS: u32 = 100_000;
/// More tasks than cores, so that a few slow items do not leave the other cores idle.
const MAP_TASKS_PER_CORE: u32 = 4;

impl Spark {
    /// A dataset of these items, in order, with a partition for each core.
    pub fn parallelize<T>(&self, items: impl IntoIterator<Item = T>) -> Result<Dataset<Stored<T>>>
    where
        T: Serialize + DeserializeOwned + 'static,
    {
        self.parallelize_into(items, self.parallelism()?)
    }

    /// Like [`parallelize`](Self::parallelize), in from 1 to 100,000 partitions of nearly equal length.
    pub fn parallelize_into<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        partitions: u32,
    ) -> Result<Dataset<Stored<T>>>
    where
        T: Serialize + DeserializeOwned + 'static,
    {
        if !(1..=MAX_PARTITIONS).contains(&partitions) {
            let reason = format!("a list can have from 1 to {MAX_PARTITIONS} partitions, not {partitions}");
            return Err(Error::InvalidArgument(reason));
        }
        let mut items = items.into_iter().collect::<Vec<_>>().into_iter();
        let schema = typed::schema_of::<Block>()?;
        let partition = |partitions_left: u32| -> Result<Vec<_>> {
            let share = items.len().div_ceil(partitions_left as usize);
            let blocks = typed::blocks(items.by_ref().take(share)).collect::<Result<Vec<_>>>()?;
            RowWriter::new::<Block>(Some(&schema))?.batches(blocks.into_iter()).collect()
        };
        let batches = (1..=partitions).rev().map(partition).collect::<Result<Vec<_>>>()?;
        let frame = transfer::upload_partitions(&self.session, &schema, batches)?;
        Ok(Dataset::of_blocks(DataFrame::new(self.clone(), frame)?))
    }

    /// The lines of a file, a directory or a glob, without their endings. They must be UTF-8.
    pub fn text_file<P: AsRef<Path>>(&self, path: P) -> Result<Dataset<impl Steps<Item = String> + use<P>>> {
        let blocks =
            self.read().format(&format!("{SHIM_PACKAGE}.LineBlocks")).load(path)?.select(["value"])?;
        let blocks = Dataset::new(blocks, FrameRows::<String>(PhantomData));
        Ok(blocks.then(Each(PhantomData, |(): &(), block| Ok(Some(Lines::of(block))))).then(Flatten))
    }

    /// `function`'s result for each item, in order, computed on the executors.
    ///
    /// `function` is a `fn` or a closure that captures nothing.
    #[track_caller]
    pub fn parallel_map<T, U, F>(&self, items: impl IntoIterator<Item = T>, function: F) -> Result<Vec<U>>
    where
        T: Serialize + DeserializeOwned + 'static,
        U: Serialize + DeserializeOwned + 'static,
        F: Fn(T) -> FunctionResult<U> + Copy + Send + Sync + 'static,
    {
        self.parallel_map_with(items, &(), move |(), item| function(item))
    }

    /// Like [`parallel_map`](Self::parallel_map), with a value that is sent along and read once per task.
    #[track_caller]
    pub fn parallel_map_with<T, C, U, F>(
        &self,
        items: impl IntoIterator<Item = T>,
        context: &C,
        function: F,
    ) -> Result<Vec<U>>
    where
        T: Serialize + DeserializeOwned + 'static,
        C: Serialize + DeserializeOwned + 'static,
        U: Serialize + DeserializeOwned + 'static,
        F: Fn(&C, T) -> FunctionResult<U> + Copy + Send + Sync + 'static,
    {
        let items: Vec<_> = items.into_iter().collect();
        let most = (self.parallelism()? * MAP_TASKS_PER_CORE).min(MAX_PARTITIONS);
        let tasks = items.len().clamp(1, most as usize) as u32;
        self.parallelize_into(items, tasks)?.map_with(context, function)?.collect()
    }

    fn parallelism(&self) -> Result<u32> {
        let cores = usize::try_from(self.call_in("Datasets", "parallelism", [])?)?;
        Ok(cores.clamp(1, MAX_PARTITIONS as usize) as u32)
    }
}

impl DataFrame {
    /// The rows as a dataset of `T`, by the rules of [`collect_as`](Self::collect_as). Types are checked at once.
    pub fn to_dataset<T: DeserializeOwned + 'static>(
        &self,
    ) -> Result<Dataset<impl Steps<Item = T> + use<T>>> {
        Ok(Dataset::new(self.checked_for(&RowReader::<T>::new()?)?, FrameRows(PhantomData)))
    }
}
