//! Runs functions on Spark's own task threads, in local mode (the shim's `DirectRun`).

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use super::{library, run::Run};
use crate::{
    error::{Error, Result},
    jvm::{Arguments, Callback, Object, Registration, Value},
    transfer::{Decoder, Layout, with_chunk},
};

struct Direct {
    run: Run,
    /// Spark reads these buffers in place until it asks for more.
    lent: Option<Layout>,
}

impl Direct {
    fn finish(self) -> String {
        drop(self.lent);
        self.run.finish()
    }
}

thread_local! {
    /// A function's iterator need not be `Send`, so it stays on the thread that made it.
    static RUNS: RefCell<HashMap<i64, Direct>> = RefCell::default();
}

struct Runner;

/// The callback that the shim starts direct runs through.
pub(crate) fn direct_runner() -> Value {
    static RUNNER: LazyLock<Registration> = LazyLock::new(|| Registration::new(Arc::new(Runner)));
    RUNNER.id()
}

impl Callback for Runner {
    fn call(&self, method: &str, mut arguments: Arguments) -> Result<Value> {
        if method == "forget" {
            library::forget_everywhere(&arguments.take::<String>()?);
            return Ok(Value::Null);
        }
        let id: i64 = arguments.take()?;
        // Taken out while it runs: reading its input may run an earlier step on this same thread.
        let mut direct = match (method, RUNS.with_borrow_mut(|runs| runs.remove(&id))) {
            ("start", _) => start(arguments)?,
            ("close", direct) => return Ok(direct.map(Direct::finish).into()),
            (_, Some(direct)) => direct,
            (_, None) => {
                return Err(Error::Function(
                    "Spark moved it to another thread; set spark.sparkbridge.functions=worker".to_owned(),
                ));
            }
        };
        direct.lent = None;
        direct.lent = direct.run.next()?;
        let words = direct.lent.as_ref().map(Layout::in_place);
        RUNS.with_borrow_mut(|runs| runs.insert(id, direct));
        Ok(words.into())
    }
}

fn start(mut arguments: Arguments) -> Result<Direct> {
    let (code, task, input): (Vec<u8>, Vec<u8>, Object) =
        (arguments.take()?, arguments.take()?, arguments.take()?);
    let pull = move |decoder: &Decoder| match input.call("nextChunk", [])? {
        Value::Null => Ok(None),
        chunk => with_chunk(&mut chunk.try_into()?, |chunk| decoder.decode(chunk)).map(Some),
    };
    // SAFETY: only this process's JVM can make this call, and only with a function that this process wrote.
    Ok(Direct { run: unsafe { Run::start(&code, &task, pull) }?, lent: None })
}
