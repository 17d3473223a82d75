//! `--param NAME[:TYPE]=VALUE`.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use sparkbridge::{Column, Decimal, chrono::NaiveDate, lit};

use crate::arguments::assignment;

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    kind: String,
    value: String,
}

impl FromStr for Parameter {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Parameter> {
        let (name, value) = assignment(text).map_err(|problem| anyhow!(problem))?;
        let (name, kind) = name.split_once(':').unwrap_or((&name, "string"));
        let parameter = Parameter { name: name.to_owned(), kind: kind.to_lowercase(), value };
        parameter.literal().map(|_| parameter)
    }
}

impl Parameter {
    pub fn literal(&self) -> Result<Column> {
        fn parsed<T: FromStr + Into<sparkbridge::Literal>>(value: &str) -> Option<Column> {
            value.parse::<T>().ok().map(lit)
        }
        let Parameter { kind, value, .. } = self;
        match kind.as_str() {
            "string" => parsed::<String>(value),
            "int" => parsed::<i32>(value),
            "long" | "bigint" => parsed::<i64>(value),
            "double" => parsed::<f64>(value),
            "decimal" => parsed::<Decimal>(value),
            "boolean" => parsed::<bool>(value),
            "date" => parsed::<NaiveDate>(value),
            _ => bail!("the type must be string, int, long, double, decimal, boolean or date"),
        }
        .with_context(|| format!("{value:?} is no {kind}"))
    }
}
