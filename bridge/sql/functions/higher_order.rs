//! Functions that take a lambda. The closure runs once, here, to build an expression that Spark evaluates.

use std::{
    array,
    sync::atomic::{AtomicU64, Ordering},
};

use super::{Column, IntoColumn, IntoValue, call_function};

fn lambda<const N: usize>(body: impl FnOnce([Column; N]) -> Column) -> Column {
    // Fresh names keep a nested lambda from hiding the outer one's variables.
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let names: [_; N] = array::from_fn(|_| format!("x_{}", NEXT.fetch_add(1, Ordering::Relaxed)));
    let body = body(names.each_ref().map(|name| Column::node("lambdaVariable", name.as_str(), [])));
    Column::node("lambda", names.to_vec(), [body])
}

/// Applies `function` to each element.
pub fn transform(array: impl IntoColumn, function: impl FnOnce(Column) -> Column) -> Column {
    call_function("transform", [array.into_column(), lambda(|[element]| function(element))])
}

/// The elements for which `keep` is true.
pub fn filter(array: impl IntoColumn, keep: impl FnOnce(Column) -> Column) -> Column {
    call_function("filter", [array.into_column(), lambda(|[element]| keep(element))])
}

/// Whether `test` is true for any element.
pub fn exists(array: impl IntoColumn, test: impl FnOnce(Column) -> Column) -> Column {
    call_function("exists", [array.into_column(), lambda(|[element]| test(element))])
}

/// Whether `test` is true for every element.
pub fn forall(array: impl IntoColumn, test: impl FnOnce(Column) -> Column) -> Column {
    call_function("forall", [array.into_column(), lambda(|[element]| test(element))])
}

/// Folds the elements into `initial`, whose type `merge` must keep.
pub fn aggregate(
    array: impl IntoColumn,
    initial: impl IntoValue,
    merge: impl FnOnce(Column, Column) -> Column,
) -> Column {
    call_function(
        "aggregate",
        [array.into_column(), initial.into_value(), lambda(|[state, element]| merge(state, element))],
    )
}

/// Merges two arrays position by position, padding the shorter with nulls.
pub fn zip_with(
    left: impl IntoColumn,
    right: impl IntoColumn,
    merge: impl FnOnce(Column, Column) -> Column,
) -> Column {
    call_function(
        "zip_with",
        [left.into_column(), right.into_column(), lambda(|[left, right]| merge(left, right))],
    )
}

/// The entries for whose key and value `keep` is true.
pub fn map_filter(map: impl IntoColumn, keep: impl FnOnce(Column, Column) -> Column) -> Column {
    over_entries("map_filter", map, keep)
}

/// Replaces each key with `function` of the key and value.
pub fn transform_keys(map: impl IntoColumn, function: impl FnOnce(Column, Column) -> Column) -> Column {
    over_entries("transform_keys", map, function)
}

/// Replaces each value with `function` of the key and value.
pub fn transform_values(map: impl IntoColumn, function: impl FnOnce(Column, Column) -> Column) -> Column {
    over_entries("transform_values", map, function)
}

/// Merges two maps key by key: `merge` gets the key and both values.
pub fn map_zip_with(
    left: impl IntoColumn,
    right: impl IntoColumn,
    merge: impl FnOnce(Column, Column, Column) -> Column,
) -> Column {
    call_function(
        "map_zip_with",
        [left.into_column(), right.into_column(), lambda(|[key, left, right]| merge(key, left, right))],
    )
}

fn over_entries(name: &str, map: impl IntoColumn, function: impl FnOnce(Column, Column) -> Column) -> Column {
    call_function(name, [map.into_column(), lambda(|[key, value]| function(key, value))])
}
