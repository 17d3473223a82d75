//! Turns the shim's description of an exception (`Errors.scala`) into an [`Error`].

use super::value::{Arguments, Value};
use crate::error::{Error, Result, SparkError};

pub(crate) fn to_error(description: Value) -> Result<Error> {
    let mut description = Arguments::try_from(description)?;
    Ok(match description.take::<String>()?.as_str() {
        "stopped" => Error::SessionStopped { cause: description.take()? },
        "launch" => Error::Launch(description.take()?),
        "function" => Error::Function(description.take()?),
        "argument" => Error::InvalidArgument(description.take()?),
        "metastore" => Error::Metastore(description.take()?),
        "conversion" => Error::Conversion { column: description.take()?, reason: description.take()? },
        _ => {
            let links: Vec<Value> = description.take()?;
            let chain = links.into_iter().try_rfold(None, |cause, link| read_link(link, cause).map(Some))?;
            Error::Spark(chain.ok_or_else(|| Error::internal("an exception had no description"))?)
        }
    })
}

fn read_link(link: Value, cause: Option<Box<SparkError>>) -> Result<Box<SparkError>> {
    let mut link = Arguments::try_from(link)?;
    Ok(Box::new(SparkError {
        java_class: link.take()?,
        message: link.take()?,
        error_class: link.take()?,
        sql_state: link.take()?,
        stack: link.take()?,
        cause,
    }))
}

/// Describing an exception takes a little heap, so it fails only when there is none.
pub(super) fn undescribable() -> Error {
    Error::Spark(Box::new(SparkError {
        java_class: "java.lang.OutOfMemoryError".to_owned(),
        message: "the JVM has too little memory left to describe an exception; raise spark.driver.memory"
            .to_owned(),
        error_class: None,
        sql_state: None,
        stack: String::new(),
        cause: None,
    }))
}
