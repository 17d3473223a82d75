//! A column's methods.

use std::iter;

use super::{Column, IntoValue, Window};

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) => $scala:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $argument: impl IntoValue)*) -> Column {
            self.method($scala, [$($argument.into_value()),*])
        }
    )*};
}

impl Column {
    /// A method of Spark's `Column` that takes only columns.
    pub(super) fn method(&self, name: &str, arguments: impl IntoIterator<Item = Column>) -> Column {
        self.then("method", name, arguments)
    }

    fn then(
        &self,
        operation: &'static str,
        detail: &str,
        arguments: impl IntoIterator<Item = Column>,
    ) -> Column {
        Column::node(operation, detail, iter::once(self.clone()).chain(arguments))
    }

    methods! {
        /// `=`, which is null if either side is.
        eq(other) => "equalTo";
        /// `<>`, which is null if either side is.
        ne(other) => "notEqual";
        /// `<=>`, for which two nulls are equal.
        eq_null_safe(other) => "eqNullSafe";
        /// `<`
        lt(other) => "lt";
        /// `<=`
        le(other) => "leq";
        /// `>`
        gt(other) => "gt";
        /// `>=`
        ge(other) => "geq";
        /// Whether it lies in a range, both ends included.
        between(lower, upper) => "between";
        /// The same as `&`.
        and(other) => "and";
        /// The same as `|`.
        or(other) => "or";
        /// Whether it is null.
        is_null() => "isNull";
        /// Whether it is not null.
        is_not_null() => "isNotNull";
        /// Whether it is NaN.
        is_nan() => "isNaN";
        /// Whether this text holds `part`.
        contains(part) => "contains";
        /// Whether this text starts with `prefix`.
        starts_with(prefix) => "startsWith";
        /// Whether this text ends with `suffix`.
        ends_with(suffix) => "endsWith";
        /// Part of this text, counting from 1.
        substr(start, length) => "substr";
        /// The bits set in both.
        bitwise_and(other) => "bitwiseAND";
        /// The bits set in either.
        bitwise_or(other) => "bitwiseOR";
        /// The bits set in exactly one.
        bitwise_xor(other) => "bitwiseXOR";
        /// An array's element, counting from 0, or a map's value.
        get_item(key) => "apply";
        /// Adds a branch to a [`when`](crate::functions::when).
        when(condition, value) => "when";
        /// Ends a [`when`](crate::functions::when) with the value for all other rows.
        otherwise(value) => "otherwise";
        /// Sorts upwards, nulls first.
        asc() => "asc";
        /// Sorts upwards, nulls last.
        asc_nulls_last() => "asc_nulls_last";
        /// Sorts downwards, nulls last.
        desc() => "desc";
        /// Sorts downwards, nulls first.
        desc_nulls_first() => "desc_nulls_first";
    }

    /// SQL's `LIKE`, with `%` and `_`.
    pub fn like(&self, pattern: impl IntoValue) -> Column {
        self.then("function", "like", [pattern.into_value()])
    }

    /// [`like`](Self::like), ignoring case.
    pub fn ilike(&self, pattern: impl IntoValue) -> Column {
        self.then("function", "ilike", [pattern.into_value()])
    }

    /// Whether a Java regular expression matches any part of this text.
    pub fn rlike(&self, pattern: impl IntoValue) -> Column {
        self.then("function", "rlike", [pattern.into_value()])
    }

    /// Whether it is one of `values`.
    pub fn is_in(&self, values: impl IntoIterator<Item = impl IntoValue>) -> Column {
        self.then("isIn", "", values.into_iter().map(IntoValue::into_value))
    }

    /// Names the result.
    pub fn alias(&self, name: &str) -> Column {
        self.then("alias", name, [])
    }

    /// Names each column of a generator such as [`posexplode`](crate::functions::posexplode).
    pub fn aliases<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Column {
        Column::node("aliases", names.into_iter().collect::<Vec<_>>(), [self.clone()])
    }

    /// Converts to a type given as DDL, such as `decimal(10, 2)`.
    pub fn cast(&self, data_type: &str) -> Column {
        self.then("cast", data_type, [])
    }

    /// Like [`cast`](Self::cast), but null where a value cannot be converted.
    pub fn try_cast(&self, data_type: &str) -> Column {
        self.then("tryCast", data_type, [])
    }

    /// A struct's field.
    pub fn get_field(&self, name: &str) -> Column {
        self.then("getField", name, [])
    }

    /// This struct with a field added or replaced.
    pub fn with_field(&self, name: &str, value: impl IntoValue) -> Column {
        self.then("withField", name, [value.into_value()])
    }

    /// This struct without a field.
    pub fn drop_field(&self, name: &str) -> Column {
        self.then("dropField", name, [])
    }

    /// Evaluates this aggregate or ranking function for each row, over a window of rows.
    pub fn over(&self, window: &Window) -> Column {
        window.apply_to(self)
    }
}
