//! The C interface between a host and a package, which need share neither a compiler nor an arrow version.
//!
//! Batches cross by the Arrow C Data Interface. Each brings its own schema, unlike in Arrow's stream interface,
//! so that the host can match a function's columns by name.

use std::{
    ffi::{CStr, CString, c_char, c_void},
    marker::PhantomData,
    ptr, slice,
    sync::Arc,
};

use arrow_array::{
    Array, RecordBatch, RecordBatchOptions, StructArray,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi},
};
use arrow_schema::Schema;

use crate::{
    apply::{FunctionResult, guard::contain},
    error::{Error, Result},
};

/// Changes with anything in this file, or with the encoding of a task, a context or a handle.
pub const VERSION: u32 = 1;
/// The name of a package's [`Interface`].
pub const SYMBOL: &str = "SPARKBRIDGE_PACKAGE";

/// In a function's metadata: [`MAP`], [`UDF`] or [`NONDETERMINISTIC_UDF`].
pub const KIND_KEY: &str = "kind";
/// In a function's metadata: its output columns, if they are declared as text.
pub const DDL_KEY: &str = "ddl";
/// Its children are its output columns.
pub const MAP: &str = "map";
/// Its children are its arguments, then its result.
pub const UDF: &str = "udf";
pub const NONDETERMINISTIC_UDF: &str = "nondeterministic udf";

/// Null, or the text of an error, which lasts at least until the next call.
pub type Status = *const c_char;

/// What a package exports.
#[repr(C)]
#[derive(Debug)]
pub struct Interface {
    pub(crate) version: u32,
    /// Writes a schema with one struct field for each function.
    pub(crate) describe: extern "C" fn(&mut FFI_ArrowSchema) -> Status,
    /// Takes a function's input, and returns its output.
    pub(crate) start: extern "C" fn(&Call, Stream) -> Stream,
    /// Drops the values of the handles whose names start with this.
    pub(crate) forget: extern "C" fn(Bytes),
}

#[repr(C)]
pub struct Call<'a> {
    pub function: Bytes<'a>,
    /// MessagePack, as is `task`.
    pub context: Bytes<'a>,
    pub task: Bytes<'a>,
    pub input_schema: &'a FFI_ArrowSchema,
    /// Reports what the function added to a counter. It is called while the output is released.
    pub count: extern "C" fn(Bytes, i64),
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    start: *const u8,
    length: usize,
    lifetime: PhantomData<&'a [u8]>,
}

impl<'a> Bytes<'a> {
    pub fn new(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Bytes<'a> {
        let bytes = bytes.as_ref();
        Bytes { start: bytes.as_ptr(), length: bytes.len(), lifetime: PhantomData }
    }

    pub fn get(self) -> &'a [u8] {
        // SAFETY: `new` took these from a slice with this lifetime, on one side or the other.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }
}

/// Batches from the other side, to be read on the thread that made the stream.
#[repr(C)]
pub struct Stream {
    state: *mut c_void,
    /// Leaves the array empty at the end.
    next: unsafe extern "C" fn(*mut c_void, &mut FFI_ArrowArray, &mut FFI_ArrowSchema) -> Status,
    release: unsafe extern "C" fn(*mut c_void),
}

struct Source<F> {
    next: F,
    error: CString,
}

impl Stream {
    pub fn new<F: FnMut() -> Result<Option<RecordBatch>> + 'static>(next: F) -> Stream {
        let state = Box::into_raw(Box::new(Source { next, error: CString::default() })).cast();
        Stream { state, next: next_from::<F>, release: release::<F> }
    }

    pub fn pull(&mut self) -> Result<Option<RecordBatch>> {
        let (mut array, mut schema) = (FFI_ArrowArray::empty(), FFI_ArrowSchema::empty());
        // SAFETY: the state is the one that came with the callback, which returns a `Status`.
        unsafe { check((self.next)(self.state, &mut array, &mut schema)) }?;
        if array.is_released() {
            return Ok(None);
        }
        let import = || -> FunctionResult {
            // SAFETY: the other side exported one batch as this array and schema.
            let rows = StructArray::from(unsafe { from_ffi(array, &schema) }?);
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            let schema = Arc::new(Schema::try_from(&schema)?);
            Ok(RecordBatch::try_new_with_options(schema, rows.into_parts().1, &options)?)
        };
        contain(import).map(Some)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the state is the one that came with the callback, and is not used again.
        unsafe { (self.release)(self.state) }
    }
}

unsafe extern "C" fn next_from<F: FnMut() -> Result<Option<RecordBatch>>>(
    state: *mut c_void,
    array: &mut FFI_ArrowArray,
    schema: &mut FFI_ArrowSchema,
) -> Status {
    // SAFETY: `Stream::new` made the state from a `Source<F>`, and its one stream is borrowed mutably.
    let source = unsafe { &mut *state.cast::<Source<F>>() };
    let exported = contain(|| {
        if let Some(batch) = (source.next)()? {
            *schema = batch.schema_ref().as_ref().try_into()?;
            *array = FFI_ArrowArray::new(&StructArray::from(batch).into_data());
        }
        Ok(())
    });
    exported.err().map_or(ptr::null(), |error| {
        source.error = message(&error);
        source.error.as_ptr()
    })
}

unsafe extern "C" fn release<F>(state: *mut c_void) {
    // SAFETY: `Stream::new` boxed it, and a stream is released once.
    let source = unsafe { Box::from_raw(state.cast::<Source<F>>()) };
    let _ = contain(|| {
        drop(source);
        Ok(())
    });
}

pub fn message(error: &Error) -> CString {
    CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default()
}

/// # Safety
/// `status` must be the latest that its source returned.
pub unsafe fn check(status: Status) -> Result<()> {
    if status.is_null() {
        return Ok(());
    }
    // SAFETY: the caller promises it.
    Err(Error::Function(unsafe { CStr::from_ptr(status) }.to_string_lossy().into_owned()))
}
