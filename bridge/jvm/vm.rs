//! Creates the JVM, once.

use std::{ptr, sync::OnceLock, thread};

use jni::{InitArgsBuilder, JNIVersion, JavaVM};

use super::{bridge, callback, exit, logs, threads};
use crate::{
    error::{Error, IoContext, Result},
    launch::Prepared,
};

/// Creates the JVM. HotSpot cannot be created twice, even after a failure, so the outcome is final.
pub(crate) fn start(prepared: Prepared) -> Result<()> {
    static OUTCOME: OnceLock<Result<()>> = OnceLock::new();
    let create_on_own_thread = || {
        let creator =
            thread::Builder::new().name("sparkbridge-jvm".to_owned()).stack_size(threads::STACK_BYTES);
        let creator = creator.spawn(|| create(prepared)).doing(|| "start the JVM's thread".to_owned())?;
        creator.join().unwrap_or_else(|_| Err(Error::internal("creating the JVM panicked")))
    };
    OUTCOME.get_or_init(create_on_own_thread).clone()
}

fn create(prepared: Prepared) -> Result<()> {
    let refused = |error: &dyn std::error::Error| {
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        Error::Launch(format!("cannot start the JVM in {}: {error}{cause}", prepared.libjvm.display()))
    };
    let options =
        prepared.options.iter().fold(InitArgsBuilder::new(), |builder, option| builder.option(option));
    let arguments = options.version(JNIVersion::V1_8).build().map_err(|error| refused(&error))?;
    use_utf8_on_this_thread();
    let vm = JavaVM::with_libjvm(arguments, || Ok(&prepared.libjvm)).map_err(|error| refused(&error))?;
    vm.attach_current_thread(|env| {
        bridge::bind(env)?;
        callback::bind(env)?;
        exit::bind(env)
    })?;
    logs::forward()
}

/// The JVM encodes file names as its creating thread's locale says, and under `C` it cannot name most files.
fn use_utf8_on_this_thread() {
    // SAFETY: the name is a C string, and the locale is never freed, so it outlives this thread's use of it.
    unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"C.UTF-8".as_ptr(), ptr::null_mut());
        if !locale.is_null() {
            libc::uselocale(locale);
        }
    }
}

impl From<jni::errors::Error> for Error {
    fn from(error: jni::errors::Error) -> Self {
        Error::Internal(format!("JNI: {error}"))
    }
}
