//! Drops, fills and replaces values.

use super::{
    column::{IntoValue, encode},
    dataframe::DataFrame,
    transform::names,
};
use crate::error::Result;

impl DataFrame {
    /// The rows with no null or NaN in any of these columns.
    pub fn drop_na(&self, checked: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        let checked: Vec<_> = checked.into_iter().collect();
        self.drop_na_below(checked.len() as u32, checked)
    }

    /// The rows in which at least `present` of these columns are neither null nor NaN.
    pub fn drop_na_below(
        &self,
        present: u32,
        checked: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<DataFrame> {
        self.transform("dropNa", [i64::from(present).into(), names(checked)])
    }

    /// Replaces nulls and NaNs in these columns. Where `value` needs a wider type, the column takes it.
    pub fn fill_na(
        &self,
        filled: impl IntoIterator<Item = impl AsRef<str>>,
        value: impl IntoValue,
    ) -> Result<DataFrame> {
        self.transform("fillNa", [names(filled), encode(&[value.into_value()])?])
    }

    /// Replaces each pair's first value by its second in these columns, which widen as with [`fill_na`](Self::fill_na).
    pub fn replace(
        &self,
        changed: impl IntoIterator<Item = impl AsRef<str>>,
        pairs: impl IntoIterator<Item = (impl IntoValue, impl IntoValue)>,
    ) -> Result<DataFrame> {
        let (old, new): (Vec<_>, Vec<_>) =
            pairs.into_iter().map(|(old, new)| (old.into_value(), new.into_value())).unzip();
        self.transform("replace", [names(changed), encode(&old)?, encode(&new)?])
    }
}
