//! Calls from the JVM into Rust, all through the one native method of the shim's `Native` object.

use std::{
    collections::BTreeMap,
    ffi::c_void,
    mem,
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicI64, Ordering},
    },
};

use jni::{
    Env, EnvUnowned, NativeMethod, Outcome, jni_str,
    objects::{JObject, JString},
    strings::{JNIStr, JNIString},
    sys::jlong,
};

use super::{
    threads,
    value::{Arguments, Value},
};
use crate::error::{Error, Result, panic_message};

/// A Rust object that the shim calls.
pub(crate) trait Callback: Send + Sync {
    fn call(&self, method: &str, arguments: Arguments) -> Result<Value>;

    /// The size of the data that it keeps.
    fn native_bytes(&self) -> u64 {
        0
    }
}

static REGISTRY: RwLock<BTreeMap<i64, Arc<dyn Callback>>> = RwLock::new(BTreeMap::new());

/// Keeps a callback reachable. The JVM holds its id and never a pointer, so a late call is only an error.
pub(crate) struct Registration(i64);

impl Registration {
    pub fn new(callback: Arc<dyn Callback>) -> Registration {
        static NEXT_ID: AtomicI64 = AtomicI64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        REGISTRY.write().unwrap_or_else(PoisonError::into_inner).insert(id, callback);
        Registration(id)
    }

    pub fn id(&self) -> Value {
        self.0.into()
    }

    /// Leaves it to the shim to end the registration, by calling `release`.
    pub fn hand_over(self) {
        mem::forget(self);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let callback = REGISTRY.write().unwrap_or_else(PoisonError::into_inner).remove(&self.0);
        // After the lock is released: this may free gigabytes.
        drop(callback);
    }
}

/// How many callbacks there are, and the size of the data that they keep.
pub(crate) fn registered() -> (u64, u64) {
    let callbacks: Vec<_> =
        REGISTRY.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect();
    (callbacks.len() as u64, callbacks.iter().map(|callback| callback.native_bytes()).sum())
}

pub(super) fn bind(env: &mut Env) -> Result<()> {
    let signature = jni_str!("(JLjava/lang/String;[Ljava/lang/Object;)Ljava/lang/Object;");
    // SAFETY: `call_from_jvm` has the C signature of this instance method.
    unsafe {
        let method = NativeMethod::from_raw_parts(jni_str!("call"), signature, call_from_jvm as *mut c_void);
        Ok(env.register_native_methods(jni_str!("org/apache/spark/sql/sparkbridge/Native$"), &[method])?)
    }
}

fn dispatch(id: i64, method: &str, arguments: Arguments) -> Result<Value> {
    if method == "release" {
        drop(Registration(id));
        return Ok(Value::Null);
    }
    let callback = REGISTRY.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
    let released = || Error::InvalidArgument("the Rust side of this query has been dropped".to_owned());
    callback.ok_or_else(released)?.call(method, arguments)
}

/// The one place where a Rust error or panic becomes a Java exception.
extern "system" fn call_from_jvm<'local>(
    mut env: EnvUnowned<'local>,
    _native: JObject<'local>,
    id: jlong,
    method: JString<'local>,
    arguments: JObject<'local>,
) -> JObject<'local> {
    let outcome = threads::while_attached(|| {
        env.with_env(|env| -> Result<JObject<'local>> {
            let arguments = Value::from_java(env, &arguments)?.try_into()?;
            Ok(dispatch(id, &method.try_to_string(env)?, arguments)?.to_java(env)?)
        })
    });
    let error = match outcome.into_outcome() {
        Outcome::Ok(result) => return result,
        Outcome::Err(error) => error,
        Outcome::Panic(payload) => Error::internal(panic_message(&*payload)),
    };
    let class: &JNIStr = match error {
        Error::Function(_) => jni_str!("org/apache/spark/sql/sparkbridge/RustFunctionException"),
        _ => jni_str!("java/lang/IllegalStateException"),
    };
    // This does nothing if the failure already left an exception pending.
    let _ = env.with_env(|env| env.throw_new(class, JNIString::from(error.to_string())));
    JObject::null()
}
