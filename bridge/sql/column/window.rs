//! Windows.

use serde_json::json;

use super::{Column, IntoColumn, columns};

/// Which rows a function sees for each row, as in SQL's `OVER`. [`Window::new`] is all of them.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Window {
    partition: Vec<Column>,
    order: Vec<Column>,
    frame: Option<(&'static str, i64, i64)>,
}

/// One end of a window's frame.
#[derive(Debug, Clone, Copy)]
pub enum FrameBound {
    /// The partition's start or end.
    Unbounded,
    /// This far before the current row.
    Preceding(u32),
    /// The current row.
    CurrentRow,
    /// This far after the current row.
    Following(u32),
}

impl FrameBound {
    fn offset(self, unbounded: i64) -> i64 {
        match self {
            FrameBound::Unbounded => unbounded,
            FrameBound::Preceding(distance) => -i64::from(distance),
            FrameBound::CurrentRow => 0,
            FrameBound::Following(distance) => distance.into(),
        }
    }
}

impl Window {
    /// The whole frame, in no order.
    pub fn new() -> Window {
        Window::default()
    }

    /// Keeps each row's window to the rows that agree with it on `keys`.
    pub fn partition_by(self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Window {
        Window { partition: columns(keys), ..self }
    }

    /// Orders the rows. Unless a frame is given, an aggregate then sees those up to the current one's value.
    pub fn order_by(self, keys: impl IntoIterator<Item = impl IntoColumn>) -> Window {
        Window { order: columns(keys), ..self }
    }

    /// A frame counted in rows.
    pub fn rows_between(self, start: FrameBound, end: FrameBound) -> Window {
        Window { frame: Some(("rows", start.offset(i64::MIN), end.offset(i64::MAX))), ..self }
    }

    /// A frame measured in the ordering column's values.
    pub fn range_between(self, start: FrameBound, end: FrameBound) -> Window {
        Window { frame: Some(("range", start.offset(i64::MIN), end.offset(i64::MAX))), ..self }
    }

    pub(super) fn apply_to(&self, function: &Column) -> Column {
        let children = [function].into_iter().chain(&self.partition).chain(&self.order).cloned();
        Column::node("over", json!([self.partition.len(), self.frame]), children)
    }
}
