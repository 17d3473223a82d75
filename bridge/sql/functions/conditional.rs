//! Choices between values.

functions! {
    /// The first that is not null.
    coalesce(; ..candidates);
    /// Equality for which two nulls are equal.
    equal_null(left, right);
    /// The largest that is not null.
    greatest(; ..candidates);
    /// The smallest that is not null.
    least(; ..candidates);
    /// One of two values.
    if_else as "if" (condition, then: value, otherwise: value);
    /// `fallback` where the value is null.
    ifnull(value, fallback: value);
    /// Whether it is NaN.
    isnan(number);
    /// Whether it is not null.
    isnotnull(value);
    /// Whether it is null.
    isnull(value);
    /// `fallback` where the number is NaN.
    nanvl(number, fallback: value);
    /// Null where the value equals `unwanted`.
    nullif(value, unwanted: value);
    /// Null where it is zero.
    nullifzero(number);
    /// One of two values, by whether the first is null.
    nvl2(value, if_present: value, if_null: value);
    /// Zero where it is null.
    zeroifnull(number);
}

/// `value` where the condition holds, and null elsewhere unless `when` or `otherwise` follows.
pub fn when(condition: super::Column, value: impl super::IntoValue) -> super::Column {
    super::Column::node("when", "", [condition, value.into_value()])
}
