//! The host's side of a package's interface: loads a library from the job's directory, and calls into it.

use std::{
    collections::BTreeMap,
    env::consts::{ARCH, OS},
    fs::File,
    io::Read,
    iter,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use arrow::{
    array::RecordBatch,
    datatypes::{DataType, Field, Schema},
    ffi::FFI_ArrowSchema,
};
use serde::{Deserialize, Serialize};

pub(crate) use super::export::interface::{MAP, NONDETERMINISTIC_UDF};
use super::{
    FunctionResult, Partition, Task,
    export::interface::{self, Bytes, Call, Interface, Stream},
    handles::{self, Context},
    source,
};
use crate::{
    error::{Error, Result},
    transfer,
};

/// A library's file, in its package's folder.
pub(super) const FILE_NAME: &str = "library.so";

/// The context of [`call`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Target {
    pub package: String,
    pub function: String,
    pub context: Context,
}

/// An exported function, as an executor tells the driver of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Described {
    pub name: String,
    pub kind: String,
    pub ddl: Option<String>,
    /// In the shim's JSON.
    pub children: String,
}

/// Libraries are never unloaded: their threads, thread-local destructors and batches may outlive any task.
fn loaded() -> MutexGuard<'static, BTreeMap<PathBuf, &'static Interface>> {
    static LOADED: Mutex<BTreeMap<PathBuf, &Interface>> = Mutex::new(BTreeMap::new());
    LOADED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs an exported function over a partition.
pub(crate) fn call(
    target: Target,
    mut partition: Partition,
) -> FunctionResult<impl Iterator<Item = FunctionResult<RecordBatch>>> {
    let task = Task::current()?;
    let library = load(&task, &target.package)?;
    let encoded_task = rmp_serde::to_vec_named(&*task.0)?;
    let call = Call {
        function: Bytes::new(&target.function),
        context: Bytes::new(target.context.bytes()),
        task: Bytes::new(&encoded_task),
        input_schema: &partition.schema().as_ref().try_into()?,
        count,
    };
    let pull = move || partition.next().transpose().map_err(|error| Error::Function(error.to_string()));
    let mut output = (library.start)(&call, Stream::new(pull));
    Ok(iter::from_fn(move || output.pull().map_err(Into::into).transpose()))
}

extern "C" fn count(counter: Bytes, amount: i64) {
    if let Ok(task) = Task::current() {
        task.tally(&String::from_utf8_lossy(counter.get())).add(amount);
    }
}

pub(crate) fn describe(package: &str) -> FunctionResult<Vec<Described>> {
    let (library, mut schema) = (load(&Task::current()?, package)?, FFI_ArrowSchema::empty());
    // SAFETY: the status comes straight from the call.
    unsafe { interface::check((library.describe)(&mut schema)) }?;
    let describe = |function: &Field| -> FunctionResult<Described> {
        let (DataType::Struct(children), Some(kind)) =
            (function.data_type(), function.metadata().get(interface::KIND_KEY))
        else {
            return Err(format!("its description of `{}` is incomplete", function.name()).into());
        };
        let children = transfer::canonical_schema(&Schema::new(children.clone()))
            .map_err(|error| format!("in the function `{}`, {error}", function.name()))?;
        Ok(Described {
            name: function.name().clone(),
            kind: kind.clone(),
            ddl: function.metadata().get(interface::DDL_KEY).cloned(),
            children: transfer::schema_to_json(&children)?,
        })
    };
    Schema::try_from(&schema)?.fields().iter().map(|function| describe(function)).collect()
}

/// Drops the values of the handles whose names start with `prefix`, here and in every library.
pub(super) fn forget_everywhere(prefix: &str) {
    handles::forget(prefix);
    let libraries: Vec<_> = loaded().values().copied().collect();
    libraries.iter().for_each(|library| (library.forget)(Bytes::new(prefix)));
}

fn load(task: &Task, package: &str) -> Result<&'static Interface> {
    let folder = task.job_dir()?.join(package);
    if let Some(library) = loaded().get(&folder) {
        return Ok(library);
    }
    let failed = |verb: &str, reason: String| {
        Error::Package(format!(
            "executor {} cannot {verb} the package `{package}`: {reason}",
            task.executor_id()
        ))
    };
    source::build_if_needed(&folder).map_err(|error| failed("build", error.to_string()))?;
    let library = open(&folder.join(FILE_NAME)).map_err(|reason| failed("load", reason))?;
    loaded().insert(folder, library);
    Ok(library)
}

fn open(path: &Path) -> Result<&'static Interface, String> {
    // SAFETY: loading runs the library's code, which the user vouches for by naming it as a package, as they
    // do for a crate that they link.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| explain(path, &error))?;
    let library = ManuallyDrop::new(library);
    // SAFETY: the symbol is used only as an address.
    let symbol = unsafe { library.get::<*const Interface>(interface::SYMBOL) };
    let interface = *symbol.map_err(|_| "it exports no functions; list them in sparkbridge::export!")?;
    // SAFETY: every version of the interface begins with its number.
    let version = unsafe { interface.cast::<u32>().read() };
    if version != interface::VERSION {
        return Err(format!(
            "it has version {version} of the package interface, and this program needs version {}; build both \
             with one version of sparkbridge",
            interface::VERSION
        ));
    }
    // SAFETY: this version's layout is `Interface`, and the library stays loaded.
    Ok(unsafe { &*interface })
}

/// The loader reports a library for another machine as missing.
fn explain(path: &Path, error: &libloading::Error) -> String {
    let (own, theirs) = (super::executable().ok().and_then(|own| platform(&own)), platform(path));
    let reason = if own == theirs {
        let cause = std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string);
        format!("{cause}. Install what it needs on the executors, build it on a system like theirs")
    } else {
        format!("it is not a library for {ARCH} {OS}. Build it for that target")
    };
    format!("{reason}, or ship its source with Build::Vendored")
}

/// An object file's format and, for ELF, its machine.
fn platform(path: &Path) -> Option<[u8; 6]> {
    let mut header = [0; 20];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    let machine = if header.starts_with(b"\x7fELF") { 18 } else { 4 };
    [&header[..4], &header[machine..machine + 2]].concat().try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_no_package_is_refused() {
        let text = tempfile::NamedTempFile::new().unwrap();
        assert!(open(text.path()).unwrap_err().contains("it is not a library for"));
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        assert!(open("libc.so.6".as_ref()).unwrap_err().contains("it exports no functions"));
    }
}
