//! Exchanges objects with the `j4rs` crate, through a slot in the shim that both can reach.

use j4rs::{Instance, InvocationArg, errors::J4RsError};

use super::{object::Jvm, value::JavaObject};
use crate::{
    args,
    error::{Error, Result},
    launch::SHIM_PACKAGE,
};

fn handover() -> String {
    format!("{SHIM_PACKAGE}.Handover")
}

fn failed(error: J4RsError) -> Error {
    Error::InvalidArgument(format!("j4rs: {error}"))
}

impl Jvm {
    /// Attaches this thread to the session's JVM as j4rs does. The thread needs a stack of a few MiB.
    pub fn j4rs(&self) -> Result<j4rs::Jvm> {
        // j4rs would start a JVM of its own if this one did not have its classes.
        self.class("org.astonbitecode.j4rs.api.Instance")?;
        j4rs::Jvm::attach_thread().map_err(failed)
    }

    /// The same object as a j4rs instance of its own class.
    pub fn to_j4rs(&self, j4rs: &j4rs::Jvm, object: &JavaObject) -> Result<Instance> {
        let ticket: String = self.class(&handover())?.call("leave", args![object])?.get()?;
        let instance =
            j4rs.invoke_static(&handover(), "take", &[InvocationArg::try_from(ticket).map_err(failed)?]);
        j4rs.cast(&instance.map_err(failed)?, &object.class_name()?).map_err(failed)
    }

    /// The object that a j4rs instance refers to.
    pub fn from_j4rs(&self, j4rs: &j4rs::Jvm, instance: &Instance) -> Result<JavaObject> {
        let object = InvocationArg::from(j4rs.cast(instance, "java.lang.Object").map_err(failed)?);
        let ticket: String = j4rs
            .invoke_static(&handover(), "leave", &[object])
            .and_then(|ticket| j4rs.to_rust(ticket))
            .map_err(failed)?;
        self.object(self.class(&handover())?.call("take", args![ticket])?)
    }
}
