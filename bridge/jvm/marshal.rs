//! Turns a [`Value`] into a Java object, and back.

use std::sync::OnceLock;

use jni::{
    Env, JValue, jni_sig, jni_str,
    objects::{JByteArray, JClass, JLongArray, JMethodID, JObject, JObjectArray, JStaticMethodID, JString},
    refs::Global,
    signature::{Primitive, ReturnType},
    strings::JNIStr,
};

use super::{object::Object, value::Value};

type Class = Global<JClass<'static>>;

struct Classes {
    boolean: Class,
    long: Class,
    string: Class,
    bytes: Class,
    longs: Class,
    list: Class,
    box_long: JStaticMethodID,
    unbox_long: JMethodID,
}

fn classes(env: &mut Env) -> jni::errors::Result<&'static Classes> {
    static CLASSES: OnceLock<Classes> = OnceLock::new();
    if let Some(classes) = CLASSES.get() {
        return Ok(classes);
    }
    let long = env.find_class(jni_str!("java/lang/Long"))?;
    let box_long = env.get_static_method_id(&long, jni_str!("valueOf"), jni_sig!("(J)Ljava/lang/Long;"))?;
    let unbox_long = env.get_method_id(&long, jni_str!("longValue"), jni_sig!("()J"))?;
    let mut find = |name: &JNIStr| env.find_class(name).and_then(|class| env.new_global_ref(class));
    let classes = Classes {
        box_long,
        unbox_long,
        boolean: find(jni_str!("java/lang/Boolean"))?,
        long: find(jni_str!("java/lang/Long"))?,
        string: find(jni_str!("java/lang/String"))?,
        bytes: find(jni_str!("[B"))?,
        longs: find(jni_str!("[J"))?,
        list: find(jni_str!("[Ljava/lang/Object;"))?,
    };
    Ok(CLASSES.get_or_init(|| classes))
}

impl Value {
    pub(super) fn to_java<'local>(&self, env: &mut Env<'local>) -> jni::errors::Result<JObject<'local>> {
        let classes = classes(env)?;
        Ok(match self {
            Value::Null => JObject::null(),
            Value::Bool(value) => {
                let signature = jni_sig!("(Z)Ljava/lang/Boolean;");
                env.call_static_method(
                    &classes.boolean,
                    jni_str!("valueOf"),
                    signature,
                    &[JValue::Bool(*value)],
                )?
                .l()?
            }
            Value::Int(value) => {
                let arguments = [JValue::Long(*value).as_jni()];
                // SAFETY: the id is of `Long.valueOf(long)`.
                unsafe {
                    env.call_static_method_unchecked(
                        &classes.long,
                        classes.box_long,
                        ReturnType::Object,
                        &arguments,
                    )
                }?
                .l()?
            }
            Value::Text(text) => env.new_string(text)?.into(),
            Value::Bytes(bytes) => env.byte_array_from_slice(bytes)?.into(),
            Value::Longs(longs) => {
                let array = JLongArray::new(env, longs.len())?;
                array.set_region(env, 0, longs)?;
                array.into()
            }
            Value::List(items) => {
                let array = JObjectArray::<JObject>::new(env, items.len(), JObject::null())?;
                for (index, item) in items.iter().enumerate() {
                    let element = item.to_java(env)?;
                    array.set_element(env, index, &element)?;
                    env.delete_local_ref(element);
                }
                array.into()
            }
            Value::Object(object) => env.new_local_ref(object.as_java())?,
        })
    }

    pub(super) fn from_java(env: &mut Env, object: &JObject) -> jni::errors::Result<Value> {
        let classes = classes(env)?;
        Ok(if object.is_null() {
            Value::Null
        } else if env.is_instance_of(object, &classes.long)? {
            let long = ReturnType::Primitive(Primitive::Long);
            // SAFETY: the object is a `Long`, and the id is of its `longValue()`.
            Value::Int(unsafe { env.call_method_unchecked(object, classes.unbox_long, long, &[]) }?.j()?)
        } else if env.is_instance_of(object, &classes.string)? {
            Value::Text(env.as_cast::<JString>(object)?.try_to_string(env)?)
        } else if env.is_instance_of(object, &classes.boolean)? {
            Value::Bool(env.call_method(object, jni_str!("booleanValue"), jni_sig!("()Z"), &[])?.z()?)
        } else if env.is_instance_of(object, &classes.bytes)? {
            Value::Bytes(env.convert_byte_array(&*env.as_cast::<JByteArray>(object)?)?)
        } else if env.is_instance_of(object, &classes.longs)? {
            let array = env.as_cast::<JLongArray>(object)?;
            let mut longs = vec![0; array.len(env)?];
            array.get_region(env, 0, &mut longs)?;
            Value::Longs(longs)
        } else if env.is_instance_of(object, &classes.list)? {
            let array = env.as_cast::<JObjectArray>(object)?;
            let item = |index| {
                env.with_local_frame(8, |env| {
                    let element = array.get_element(env, index)?;
                    Value::from_java(env, &element)
                })
            };
            Value::List((0..array.len(env)?).map(item).collect::<Result<_, _>>()?)
        } else {
            Value::Object(Object::new(env.new_global_ref(object)?))
        })
    }
}
