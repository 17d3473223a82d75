//! Sampling and statistics.

use arrow::{array::AsArray, datatypes::Float64Type};

use super::{
    column::{Column, IntoColumn, IntoValue, lit},
    dataframe::DataFrame,
    functions,
    transform::names,
};
use crate::{
    error::{Error, Result},
    jvm::Value,
};

impl DataFrame {
    /// Keeps each row with probability `fraction`. A seed gives the same rows for the same partitions.
    pub fn sample(&self, fraction: f64, seed: i64) -> Result<DataFrame> {
        self.transform("sample", [Value::bits([fraction]), seed.into(), false.into()])
    }

    /// Like [`sample`](Self::sample), but a row may be drawn more than once.
    pub fn sample_with_replacement(&self, fraction: f64, seed: i64) -> Result<DataFrame> {
        self.transform("sample", [Value::bits([fraction]), seed.into(), true.into()])
    }

    /// Like [`sample`](Self::sample), with a fraction for each value of `column`. Other values are left out.
    pub fn sample_by(
        &self,
        column: impl IntoColumn,
        fractions: impl IntoIterator<Item = (impl IntoValue, f64)>,
        seed: i64,
    ) -> Result<DataFrame> {
        let (column, mut chance) = (column.into_column(), functions::when(lit(false), 0.0));
        for (value, fraction) in fractions {
            if !(0.0..=1.0).contains(&fraction) {
                return Err(Error::InvalidArgument(format!(
                    "a fraction must be from 0 to 1, not {fraction}"
                )));
            }
            chance = chance.when(column.eq_null_safe(value), fraction);
        }
        // Drawn once per row, whichever branch it takes.
        self.filter(functions::call_function("rand", [lit(seed)]).lt(chance.otherwise(0.0)))
    }

    /// Splits the rows at random, into one frame for each weight. Each row is in exactly one of them.
    pub fn random_split<const N: usize>(&self, weights: [f64; N], seed: i64) -> Result<[DataFrame; N]> {
        let parts =
            self.call("randomSplit", [Value::bits(weights), seed.into()])?.each(|part| self.derived(part))?;
        parts.try_into().map_err(|_| Error::internal("a split has the wrong number of parts"))
    }

    /// The count, mean, deviation, minimum and maximum of each numeric and string column, as text.
    pub fn describe(&self) -> Result<DataFrame> {
        self.transform("describe", [])
    }

    /// Counts each pair of values: a row for each of `rows`, and a column for each of `columns`.
    pub fn crosstab(&self, rows: &str, columns: &str) -> Result<DataFrame> {
        self.transform("crosstab", [rows.into(), columns.into()])
    }

    /// One row that lists each column's values with at least this share of the rows, and perhaps some others.
    pub fn freq_items(
        &self,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        support: f64,
    ) -> Result<DataFrame> {
        self.transform("freqItems", [names(columns), Value::bits([support])])
    }

    /// A numeric column's quantiles, each within `relative_error` in rank; 0 is exact. Nulls and NaNs do not
    /// count, and the list is empty if nothing else is there.
    pub fn approx_quantile(
        &self,
        column: &str,
        probabilities: &[f64],
        relative_error: f64,
    ) -> Result<Vec<f64>> {
        let arguments =
            [column.into(), Value::bits(probabilities.iter().copied()), Value::bits([relative_error])];
        let quantiles: Vec<i64> = self.call("approxQuantile", arguments)?.try_into()?;
        Ok(quantiles.into_iter().map(|bits| f64::from_bits(bits as u64)).collect())
    }

    /// Pearson's correlation over the rows that have both values, or `None` if it is undefined.
    pub fn corr(&self, first: impl IntoColumn, second: impl IntoColumn) -> Result<Option<f64>> {
        // Spark's own `corr` fails on a constant column in ANSI mode.
        let (first, second) = (first.into_column(), second.into_column());
        let both = first.is_not_null() & second.is_not_null();
        let spread = |column: &Column| functions::stddev(functions::when(both.clone(), column));
        let covariance = functions::covar_samp(&first, &second);
        self.statistic(functions::call_function("try_divide", [covariance, spread(&first) * spread(&second)]))
    }

    /// The sample covariance over the rows that have both values, or `None` if there are fewer than two.
    pub fn cov(&self, first: impl IntoColumn, second: impl IntoColumn) -> Result<Option<f64>> {
        self.statistic(functions::covar_samp(first, second))
    }

    fn statistic(&self, aggregate: Column) -> Result<Option<f64>> {
        let batches = self.agg([aggregate])?.collect()?;
        Ok(batches[0].column(0).as_primitive::<Float64Type>().iter().next().flatten())
    }
}
