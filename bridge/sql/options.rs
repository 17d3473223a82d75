//! A data source's options.

use std::{collections::BTreeMap, path::Path};

use super::runtime::pairs;
use crate::{
    error::{Error, Result},
    jvm::Value,
};

/// Spark ignores the case of option names, so they are kept in lower case.
#[derive(Clone, Default)]
pub(super) struct Options(BTreeMap<String, (String, String)>);

impl Options {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_lowercase(), (name.to_owned(), value.to_string()));
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(&name.to_lowercase())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_lowercase()).map(|(_, value)| value.as_str())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn set_defaults(&mut self, defaults: &[(&str, &str)]) {
        for (name, value) in defaults {
            self.0.entry(name.to_lowercase()).or_insert_with(|| ((*name).to_owned(), (*value).to_owned()));
        }
    }

    /// With names as they were given: JDBC drivers and Hadoop do mind their case.
    pub fn to_value(&self) -> Value {
        pairs(&self.0.values().cloned().collect())
    }
}

pub(super) fn path_text(path: &Path) -> Result<Value> {
    let text = path
        .to_str()
        .ok_or_else(|| Error::InvalidArgument(format!("the path {} is not valid UTF-8", path.display())))?;
    Ok(text.into())
}
