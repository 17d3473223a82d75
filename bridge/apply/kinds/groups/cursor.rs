//! Walks through a partition's groups. A *piece* is the part of one group that lies in one run.

use std::{
    array,
    sync::{Arc, atomic::AtomicU64},
};

use arrow::{
    array::{AsArray, BooleanArray, RecordBatch, RecordBatchOptions},
    compute::{concat_batches, filter_record_batch},
    datatypes::{Schema, SchemaRef},
};
use serde::Deserialize;

use super::runs::{self, Identity, Run, Runs};
use crate::{
    apply::{FunctionResult, Partition},
    transfer::{Claim, bytes_in},
};

/// The groups that this process has joined from several pieces, and that functions are working on.
static BYTES_IN_WHOLE_GROUPS: AtomicU64 = AtomicU64::new(0);

/// Where Spark's metadata lies in an Arrow field.
const METADATA_KEY: &str = "SPARK::metadata::json";

/// Which columns are what. The shim sends it in place of the first column's metadata.
#[derive(Deserialize)]
struct Roles {
    sorted: bool,
    max_whole_bytes: u64,
    identity: Vec<usize>,
    keys: Vec<usize>,
    /// The columns of each frame.
    first: Vec<usize>,
    second: Option<Vec<usize>>,
    /// With two frames, the column that is true in the second's rows.
    origin: Option<usize>,
    /// The metadata that this displaced.
    metadata: Option<String>,
}

/// Some of the partition's columns.
struct Selection {
    columns: Vec<usize>,
    schema: SchemaRef,
}

impl Selection {
    fn of(&self, batch: &RecordBatch) -> FunctionResult {
        let columns = self.columns.iter().map(|column| batch.column(*column).clone()).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
    }
}

/// A run's rows from one frame, and the bounds of their pieces.
type Pieces = (RecordBatch, Vec<usize>);

pub struct Cursor {
    runs: Runs,
    runs_read: u64,
    key_columns: Selection,
    frame_columns: Vec<Selection>,
    origin: Option<usize>,
    keys: Pieces,
    frames: Vec<Pieces>,
    /// The next piece, and whether it belongs to the group whose key was given last.
    piece: usize,
    piece_is_current: bool,
    /// With no keys there is one group even if there are no rows, as in SQL.
    owes_group: bool,
    failure: Option<String>,
    whole_group: Claim,
    max_whole_bytes: u64,
}

impl Cursor {
    pub fn new(partition: Partition) -> FunctionResult<Cursor> {
        let mut fields = partition.schema().fields().to_vec();
        let first = Arc::make_mut(&mut fields[0]).metadata_mut();
        let roles: Roles = serde_json::from_str(&first.remove(METADATA_KEY).unwrap_or_default())?;
        first.extend(roles.metadata.map(|json| (METADATA_KEY.to_owned(), json)));
        let schema = Schema::new(fields);
        let select = |columns: Vec<usize>| {
            schema.project(&columns).map(|schema| Selection { columns, schema: schema.into() })
        };

        let (identity, key_columns) = (Identity::new(&schema, roles.identity)?, select(roles.keys)?);
        Ok(Cursor {
            runs: if roles.sorted {
                runs::of_sorted(partition, identity)
            } else {
                runs::by_hash(partition, &identity)?
            },
            runs_read: 0,
            frame_columns: [roles.first]
                .into_iter()
                .chain(roles.second)
                .map(select)
                .collect::<Result<_, _>>()?,
            origin: roles.origin,
            keys: (RecordBatch::new_empty(key_columns.schema.clone()), vec![0]),
            frames: Vec::new(),
            piece: 0,
            piece_is_current: false,
            owes_group: key_columns.columns.is_empty(),
            key_columns,
            failure: None,
            whole_group: Claim::on(&BYTES_IN_WHOLE_GROUPS),
            max_whole_bytes: roles.max_whole_bytes,
        })
    }

    pub fn schema(&self, frame: usize) -> SchemaRef {
        self.frame_columns[frame].schema.clone()
    }

    pub fn runs_read(&self) -> u64 {
        self.runs_read
    }

    /// Moves on to the next group.
    pub fn next_key(&mut self) -> FunctionResult<Option<RecordBatch>> {
        if self.whole_group.bytes() > 0 {
            self.whole_group = Claim::on(&BYTES_IN_WHOLE_GROUPS);
        }
        while self.next_piece::<0>()?.is_some() {}
        if let Some(failure) = &self.failure {
            return Err(failure.clone().into());
        }
        let owed = std::mem::take(&mut self.owes_group);
        self.piece_is_current = self.has_piece();
        Ok(if self.has_piece() {
            Some(self.keys.0.slice(self.keys.1[self.piece], 1))
        } else if owed {
            let one_row = RecordBatchOptions::new().with_row_count(Some(1));
            Some(RecordBatch::try_new_with_options(self.key_columns.schema.clone(), Vec::new(), &one_row)?)
        } else {
            None
        })
    }

    /// The group's next rows from each of the first `N` frames.
    pub fn next_piece<const N: usize>(&mut self) -> FunctionResult<Option<[RecordBatch; N]>> {
        if !self.has_piece() && self.failure.is_none() {
            self.read_run().inspect_err(|error| self.failure = Some(error.to_string()))?;
        }
        if !std::mem::take(&mut self.piece_is_current) {
            return Ok(None);
        }
        self.piece += 1;
        Ok(Some(array::from_fn(|frame| {
            let (batch, bounds) = &self.frames[frame];
            batch.slice(bounds[self.piece - 1], bounds[self.piece] - bounds[self.piece - 1])
        })))
    }

    /// The group's remaining rows from each frame, as one batch each.
    pub fn rest<const N: usize>(&mut self) -> FunctionResult<[RecordBatch; N]> {
        let Some(mut whole) = self.next_piece::<N>()? else {
            return Ok(array::from_fn(|frame| RecordBatch::new_empty(self.schema(frame))));
        };
        let (mut pieces, mut sizes) = (Vec::new(), Vec::new());
        while let Some(piece) = self.next_piece::<N>()? {
            if pieces.is_empty() {
                self.make_room(&whole, &mut sizes)?;
                pieces.push(whole.clone());
            }
            self.make_room(&piece, &mut sizes)?;
            pieces.push(piece);
        }
        if !pieces.is_empty() {
            for (frame, batch) in whole.iter_mut().enumerate() {
                *batch = concat_batches(&self.schema(frame), pieces.iter().map(|piece| &piece[frame]))?;
            }
        }
        Ok(whole)
    }

    /// Fails as soon as the group is too large for memory, or a column for Arrow's 32-bit offsets.
    fn make_room(&mut self, piece: &[RecordBatch], sizes: &mut Vec<usize>) -> FunctionResult<()> {
        let way_out = "gapply_stream takes a group of any size";
        sizes.resize(piece.iter().map(RecordBatch::num_columns).sum(), 0);
        let columns = piece.iter().flat_map(|batch| batch.schema_ref().fields().iter().zip(batch.columns()));
        for ((field, column), size) in columns.zip(sizes) {
            let (bytes, is_flat) = (bytes_in(column), field.data_type().is_primitive());
            *size += bytes;
            if *size > i32::MAX as usize && !is_flat {
                let name = field.name();
                return Err(format!(
                    "the group's column `{name}` passes 2 GiB, which one batch cannot hold; {way_out}"
                )
                .into());
            }
            let offsets = if is_flat { 0 } else { size_of::<i32>() * column.len() };
            if self.whole_group.add((bytes + offsets) as u64) > self.max_whole_bytes {
                let (limit, setting) = (self.max_whole_bytes >> 20, "spark.sparkbridge.groups.maxWholeBytes");
                return Err(format!(
                    "whole groups pass their limit of {limit} MiB, which {setting} sets; {way_out}"
                )
                .into());
            }
        }
        Ok(())
    }

    fn has_piece(&self) -> bool {
        self.piece + 1 < self.keys.1.len()
    }

    fn read_run(&mut self) -> FunctionResult<()> {
        let Some(Run { batch, starts: mut bounds }) = self.runs.next().transpose()? else { return Ok(()) };
        let continues = bounds.first() != Some(&0);
        if continues {
            bounds.insert(0, 0);
        }
        bounds.push(batch.num_rows());
        let pieces = |(frame, columns): (usize, &Selection)| -> FunctionResult<Pieces> {
            let rows = columns.of(&batch)?;
            let Some(origin) = self.origin else { return Ok((rows, bounds.clone())) };
            let second = batch.column(origin).as_boolean().values();
            let own = if frame == 0 { !second } else { second.clone() };
            let ends = bounds.windows(2).scan(0, |end, piece| {
                *end += own.slice(piece[0], piece[1] - piece[0]).count_set_bits();
                Some(*end)
            });
            let bounds = [0].into_iter().chain(ends).collect();
            Ok((filter_record_batch(&rows, &BooleanArray::new(own, None))?, bounds))
        };
        self.frames = self.frame_columns.iter().enumerate().map(pieces).collect::<FunctionResult<_>>()?;
        self.keys = (self.key_columns.of(&batch)?, bounds);
        (self.piece, self.piece_is_current) = (0, continues);
        self.runs_read += 1;
        Ok(())
    }
}
