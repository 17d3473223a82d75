//! Functions over groups. Rows cross by batch, are sliced into groups here, and go back coalesced.

mod cursor;
mod outputs;
mod runs;

use std::{
    cell::RefCell,
    fmt, iter,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
};

use arrow::{
    array::RecordBatch,
    datatypes::SchemaRef,
    util::display::{ArrayFormatter, FormatOptions},
};
use serde::{Serialize, de::DeserializeOwned};

use self::{cursor::Cursor, outputs::Outputs};
use crate::{
    apply::{Function, FunctionError, FunctionResult, IntoBatch, Partition},
    error::{Result, panic_message},
};

const MAX_KEY_CHARACTERS: usize = 200;

/// One group's batches, read from Spark as they are asked for. Those that are left unread are skipped.
///
/// After an error item the task fails, whatever the function does with the error.
pub struct Group(Rc<RefCell<Cursor>>);

impl Group {
    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.0.borrow().schema(0)
    }

    /// All of the group's rows from each of the `N` frames.
    pub(crate) fn whole<const N: usize>(self) -> FunctionResult<[RecordBatch; N]> {
        self.0.borrow_mut().rest()
    }
}

impl Iterator for Group {
    type Item = FunctionResult;

    fn next(&mut self) -> Option<FunctionResult> {
        self.0.borrow_mut().next_piece().map(|piece| piece.map(|[batch]| batch)).transpose()
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Group").field("schema", &self.schema()).finish_non_exhaustive()
    }
}

/// Calls `function` with each key and group of what the shim's `RustGroupsExec` sends.
pub fn function<C, I>(
    context: &C,
    function: impl Fn(&C, RecordBatch, Group) -> FunctionResult<I> + Copy + Send + Sync + 'static,
) -> Result<Function>
where
    C: Serialize + DeserializeOwned + 'static,
    I: IntoIterator<Item: IntoBatch, IntoIter: 'static>,
{
    Function::new(context, move |context: C, partition: Partition| {
        let cursor = Rc::new(RefCell::new(Cursor::new(partition)?));
        let (mut outputs, mut runs_read) = (Outputs::default(), 0);
        let mut current: Option<(RecordBatch, I::IntoIter)> = None;
        let mut next = move || -> FunctionResult<Option<RecordBatch>> {
            loop {
                if let Some(batch) = outputs.take_ready() {
                    return Ok(Some(batch));
                }
                if let Some((key, results)) = &mut current {
                    match naming(key, || results.next().map(IntoBatch::into_batch).transpose())? {
                        Some(batch) => outputs.push(batch),
                        None => current = None,
                    }
                } else {
                    let Some(key) = cursor.borrow_mut().next_key()? else {
                        outputs.flush();
                        return Ok(outputs.take_ready());
                    };
                    let call = || Ok(function(&context, key.clone(), Group(cursor.clone()))?.into_iter());
                    let results = naming(&key, call)?;
                    current = Some((key, results));
                }
                // A small result may be a slice that keeps a whole run in memory.
                let now = cursor.borrow().runs_read();
                if std::mem::replace(&mut runs_read, now) != now {
                    outputs.flush();
                }
            }
        };
        Ok(iter::from_fn(move || next().transpose()))
    })
}

#[derive(Debug, thiserror::Error)]
#[error("for the key ({key}): {source}")]
struct GroupError {
    key: String,
    source: FunctionError,
}

/// Adds the key to an error or a panic.
fn naming<T>(key: &RecordBatch, work: impl FnOnce() -> FunctionResult<T>) -> FunctionResult<T> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|source| GroupError { key: describe(key), source }.into()),
        // This runs no panic hook, so the first location stands.
        Err(payload) => panic::resume_unwind(Box::new(format!(
            "for the key ({}): {}",
            describe(key),
            panic_message(&*payload)
        ))),
    }
}

fn describe(key: &RecordBatch) -> String {
    let options = FormatOptions::new().with_null("NULL");
    let parts = key.schema_ref().fields().iter().zip(key.columns()).map(|(field, column)| {
        let value =
            ArrayFormatter::try_new(column, &options).and_then(|values| values.value(0).try_to_string());
        let value = value.unwrap_or_else(|error| error.to_string());
        let cut =
            value.char_indices().nth(MAX_KEY_CHARACTERS).map(|(end, _)| format!("{}...", &value[..end]));
        format!("{} = {}", field.name(), cut.unwrap_or(value))
    });
    parts.collect::<Vec<_>>().join(", ")
}
