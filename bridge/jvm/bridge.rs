//! Calls into the JVM, all through the shim's `Bridge` class.

use std::sync::OnceLock;

use jni::{
    Env, JValue, JavaVM, jni_sig, jni_str,
    objects::{JClass, JObject, JStaticMethodID},
    refs::Global,
    signature::ReturnType,
};

use super::{exception, object::Object, threads, value::Value};
use crate::error::{Error, Result};

/// The class, and its method `invoke`.
static BRIDGE: OnceLock<(Global<JClass<'static>>, JStaticMethodID)> = OnceLock::new();

pub(super) fn bind(env: &mut Env) -> Result<()> {
    let class = env.find_class(jni_str!("org/apache/spark/sql/sparkbridge/Bridge"))?;
    let signature = jni_sig!("([Ljava/lang/Object;)Ljava/lang/Object;");
    let invoke = env.get_static_method_id(&class, jni_str!("invoke"), signature)?;
    let _ = BRIDGE.set((env.new_global_ref(class)?, invoke));
    Ok(())
}

/// Calls a method of one of the shim's Scala objects.
pub(crate) fn shim(object: &str, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<Value> {
    call(object.into(), method, arguments.into())
}

pub(super) fn call(target: Value, method: &'static str, arguments: Vec<Value>) -> Result<Value> {
    if BRIDGE.get().is_none() {
        let way_out = "under evcxr, depend on the package sparkbridge-evcxr instead";
        return Err(Error::Launch(format!(
            "another copy of sparkbridge in this process started Spark; {way_out}"
        )));
    }
    threads::run(move || invoke(target, method, arguments))
}

/// Starts a call and returns at once. `report` must be quick.
pub(crate) fn call_later(
    target: &Object,
    method: &'static str,
    arguments: impl Into<Vec<Value>>,
    report: impl FnOnce(Result<Value>) + Send + 'static,
) -> Result<()> {
    let (target, arguments) = (target.clone().into(), arguments.into());
    threads::spawn(move || invoke(target, method, arguments), report)
}

pub(super) fn invoke(target: Value, method: &str, arguments: Vec<Value>) -> Result<Value> {
    let (bridge, invoke) = BRIDGE.get().ok_or_else(|| Error::internal("the JVM has not started"))?;
    let request = Value::List(vec![target, method.into(), arguments.into()]);
    JavaVM::singleton()?.attach_current_thread(|env| {
        let outcome = request.to_java(env).and_then(|request| {
            let arguments = [JValue::Object(&request).as_jni()];
            // SAFETY: the id is of this class's static method, which takes the `Object[]` that a list becomes.
            let result =
                unsafe { env.call_static_method_unchecked(bridge, *invoke, ReturnType::Object, &arguments) }?;
            Value::from_java(env, &result.l()?)
        });
        outcome.map_err(|error| match env.exception_occurred() {
            Some(thrown) => describe(env, bridge, &thrown),
            None => error.into(),
        })
    })
}

fn describe(env: &mut Env, bridge: &Global<JClass<'static>>, thrown: &JObject) -> Error {
    env.exception_clear();
    let signature = jni_sig!("(Ljava/lang/Throwable;)Ljava/lang/Object;");
    let description = env
        .call_static_method(bridge, jni_str!("describe"), signature, &[JValue::Object(thrown)])
        .and_then(|description| Value::from_java(env, &description.l()?));
    env.exception_clear();
    match description {
        Ok(description) => exception::to_error(description).unwrap_or_else(|error| error),
        Err(_) => exception::undescribable(),
    }
}
