//! Aggregates. They ignore nulls unless they say otherwise.

functions! {
    /// Any one of the values, which may be null.
    any_value(values);
    /// An estimate of the number of distinct values.
    approx_count_distinct(values);
    /// The mean.
    avg(values);
    /// The mean, or null on overflow.
    try_avg(values);
    /// The bits set in every value.
    bit_and(values);
    /// The bits set in any value.
    bit_or(values);
    /// The bits set in an odd number of values.
    bit_xor(values);
    /// Whether all are true.
    bool_and(conditions);
    /// Whether any is true.
    bool_or(conditions);
    /// The values as an array, in no set order.
    collect_list(values);
    /// The distinct values as an array.
    collect_set(values);
    /// Pearson's correlation.
    corr(x, y);
    /// How many are not null; `count("*")` counts rows.
    count(values);
    /// How many are true.
    count_if(conditions);
    /// The population covariance.
    covar_pop(x, y);
    /// The sample covariance.
    covar_samp(x, y);
    /// The first value met, which may be null.
    first(values);
    /// The last value met, which may be null.
    last(values);
    /// In a rollup or cube, 1 where this key is summed over and 0 elsewhere.
    grouping(key);
    /// In a rollup or cube, the [`grouping`] bits of all keys.
    grouping_id();
    /// An approximate histogram, as bin centres and heights.
    histogram_numeric(values, bins: value);
    /// The excess kurtosis.
    kurtosis(values);
    /// The values joined as text, in no set order.
    listagg(values, separator: value);
    /// The largest.
    max(values);
    /// The value from the row where `ordering` is largest.
    max_by(values, ordering);
    /// The exact median.
    median(values);
    /// The smallest.
    min(values);
    /// The value from the row where `ordering` is smallest.
    min_by(values, ordering);
    /// The most frequent value.
    mode(values);
    /// The exact quantile at a fraction from 0 to 1, or at an array of them.
    percentile(values, fraction: value);
    /// An approximate [`percentile`], in bounded memory.
    percentile_approx(values, fraction: value);
    /// The mean of `x` over complete pairs.
    regr_avgx(y, x);
    /// The mean of `y` over complete pairs.
    regr_avgy(y, x);
    /// The number of complete pairs.
    regr_count(y, x);
    /// The intercept of the least-squares line.
    regr_intercept(y, x);
    /// The least-squares line's coefficient of determination.
    regr_r2(y, x);
    /// The slope of the least-squares line.
    regr_slope(y, x);
    /// The sum of squared deviations of `x` over complete pairs.
    regr_sxx(y, x);
    /// The sum of products of deviations over complete pairs.
    regr_sxy(y, x);
    /// The sum of squared deviations of `y` over complete pairs.
    regr_syy(y, x);
    /// The skewness.
    skewness(values);
    /// The sample standard deviation.
    stddev(values);
    /// The population standard deviation.
    stddev_pop(values);
    /// The total.
    sum(values);
    /// The total, or null on overflow.
    try_sum(values);
    /// The sample variance.
    variance(values);
    /// The population variance.
    var_pop(values);
}

/// The number of distinct combinations of these columns that have no null.
pub fn count_distinct(values: impl IntoIterator<Item = impl super::IntoColumn>) -> super::Column {
    super::Column::node("distinctFunction", "count", super::columns(values))
}

/// The total of the distinct values.
pub fn sum_distinct(values: impl super::IntoColumn) -> super::Column {
    super::Column::node("distinctFunction", "sum", [values.into_column()])
}
