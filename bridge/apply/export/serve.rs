//! The package's side of the interface. No panic leaves it.

use std::{
    collections::HashSet,
    io::{self, Write},
    ptr,
    sync::Arc,
};

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::Schema;

use super::{
    functions::Export,
    interface::{self, Bytes, Call, Interface, Status, Stream},
};
use crate::apply::{
    FunctionResult, Partition, Task,
    guard::{Guarded, contain},
    handles,
};

/// Implemented by `export!`.
pub trait Exports {
    /// The package's functions.
    fn exports() -> Vec<Export>;
}

impl Interface {
    /// The interface to a package's functions.
    pub const fn of<P: Exports>() -> Interface {
        Interface { version: interface::VERSION, describe: describe::<P>, start: start::<P>, forget }
    }
}

extern "C" fn describe<P: Exports>(schema: &mut FFI_ArrowSchema) -> Status {
    let described = contain(|| {
        let fields: Vec<_> = P::exports().into_iter().map(|export| export.description).collect();
        let mut names = HashSet::new();
        if let Some(twice) = fields.iter().find(|field| !names.insert(field.name().to_lowercase())) {
            return Err(format!("it exports two functions called `{}`", twice.name()).into());
        }
        *schema = Schema::new(fields).try_into()?;
        Ok(())
    });
    // Leaked, but such a package is of no further use.
    described.err().map_or(ptr::null(), |error| interface::message(&error).into_raw())
}

extern "C" fn start<P: Exports>(call: &Call, mut input: Stream) -> Stream {
    let begin = || -> FunctionResult<Running> {
        let name = call.function.get();
        let export = P::exports().into_iter().find(|export| export.description.name().as_bytes() == name);
        let export = export.ok_or("this executor's build of the package does not export it")?;
        let task = Task(Arc::new(rmp_serde::from_slice(call.task.get())?));
        let partition =
            Partition::new(Arc::new(call.input_schema.try_into()?), Box::new(move || input.pull()));
        let function = Guarded::start(task.clone(), partition, |partition| {
            (export.function)(call.context.get(), partition)
        })?;
        Ok(Running { function, _report: Report { task, count: call.count } })
    };
    let mut running = contain(begin);
    Stream::new(move || running.as_mut().map_err(|error| error.clone())?.function.next())
}

struct Running {
    function: Guarded,
    /// After `function`, which may count while it is dropped.
    _report: Report,
}

struct Report {
    task: Task,
    count: extern "C" fn(Bytes, i64),
}

impl Drop for Report {
    fn drop(&mut self) {
        self.task.counts().iter().for_each(|(counter, amount)| (self.count)(Bytes::new(counter), *amount));
        // A package has its own copy of the standard library, and so its own buffer.
        let _ = io::stdout().flush();
    }
}

extern "C" fn forget(prefix: Bytes) {
    handles::forget(&String::from_utf8_lossy(prefix.get()));
}
