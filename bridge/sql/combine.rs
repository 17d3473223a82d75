//! Joins and set operations.

use super::{
    column::{Column, encode},
    dataframe::DataFrame,
    transform::names,
};
use crate::error::Result;

/// Which rows a join keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinType {
    /// Matching pairs.
    Inner,
    /// Those, and the left rows without a match.
    Left,
    /// Those, and the right rows without a match.
    Right,
    /// Those, and both sides' rows without a match.
    Full,
    /// The left rows that have a match, once each.
    Semi,
    /// The left rows that have none.
    Anti,
}

macro_rules! set_operations {
    ($($(#[$doc:meta])* $name:ident => $scala:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, other: &DataFrame) -> Result<DataFrame> {
            self.transform("combine", [other.object().into(), $scala.into()])
        }
    )*};
}

impl DataFrame {
    /// Joins on a condition, keeping both sides' columns.
    pub fn join(&self, right: &DataFrame, on: Column, how: JoinType) -> Result<DataFrame> {
        self.transform("join", [right.object().into(), encode(&[on])?, format!("{how:?}").into()])
    }

    /// Joins on columns that both sides have, keeping one of each.
    pub fn join_using(
        &self,
        right: &DataFrame,
        keys: impl IntoIterator<Item = impl AsRef<str>>,
        how: JoinType,
    ) -> Result<DataFrame> {
        self.transform("joinUsing", [right.object().into(), names(keys), format!("{how:?}").into()])
    }

    set_operations! {
        /// Every pair of rows.
        cross_join => "crossJoin";
        /// The rows of both, with duplicates. Columns are matched by position.
        union => "union";
        /// The rows of both, with duplicates. Columns are matched by name.
        union_by_name => "unionByName";
        /// Like [`union_by_name`](Self::union_by_name), with nulls for the columns that one side lacks.
        union_by_name_allowing_missing => "unionAllowingMissing";
        /// The distinct rows that are in both.
        intersect => "intersect";
        /// The rows that are in both, as often as they are in each.
        intersect_all => "intersectAll";
        /// The distinct rows that are not in `other`.
        subtract => "except";
        /// The rows that are left after removing one for each in `other`.
        except_all => "exceptAll";
    }
}
