//! Typed datasets, and the parallel map.

mod failures;
mod reductions;
mod steps;
mod surroundings;

fn sorted<T: Ord>(mut values: Vec<T>) -> Vec<T> {
    values.sort();
    values
}
