//! Column expressions: plain Rust trees that cross to the JVM once per frame call.

mod encode;
mod literal;
mod methods;
mod operators;
mod window;

use std::{any::Any, mem, sync::Arc};

pub(super) use encode::encode;
pub use literal::{Decimal, Literal};
use serde_json::Value as Json;
pub use window::{FrameBound, Window};

use super::dataframe::DataFrame;
use crate::jvm::Object;

/// An expression over a frame's columns. Building one needs no session, and cloning one is cheap.
///
/// Start from [`col`], [`lit`], [`expr`] or a [function](crate::functions). `+ - * / %` are arithmetic,
/// `& | !` are logic, and comparisons are methods such as [`eq`](Self::eq) and [`gt`](Self::gt). In all of
/// these a string is a value, not a column's name.
#[derive(Debug, Clone)]
#[must_use]
pub struct Column(Arc<Node>);

#[derive(Debug)]
struct Node {
    /// What the shim's `Columns` does with the children.
    operation: &'static str,
    detail: Json,
    children: Vec<Column>,
    source: Option<Source>,
}

/// What a node refers to in the JVM.
#[derive(Debug)]
struct Source {
    object: Object,
    /// Whatever keeps the object usable.
    _owner: Box<dyn Any + Send + Sync>,
}

// Without recursion: a fold over many terms is a very deep tree.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = mem::take(&mut self.children);
        while let Some(Column(child)) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(child) {
                orphans.append(&mut node.children);
            }
        }
    }
}

impl Column {
    pub(super) fn node(
        operation: &'static str,
        detail: impl Into<Json>,
        children: impl IntoIterator<Item = Column>,
    ) -> Column {
        Column(Arc::new(Node {
            operation,
            detail: detail.into(),
            children: children.into_iter().collect(),
            source: None,
        }))
    }

    /// A node whose operation also takes `object`, which `owner` keeps usable.
    pub(super) fn of_object(
        operation: &'static str,
        detail: impl Into<Json>,
        object: Object,
        owner: impl Any + Send + Sync,
        children: Vec<Column>,
    ) -> Column {
        let source = Some(Source { object, _owner: Box::new(owner) });
        Column(Arc::new(Node { operation, detail: detail.into(), children, source }))
    }

    pub(super) fn of_frame(frame: &DataFrame, name: &str) -> Column {
        Column::of_object("frameColumn", name, frame.object(), frame.clone(), Vec::new())
    }
}

/// A column by name. `a.b` is a field or a qualified name and `*` is every column; see [`quote`] for other names.
pub fn col(name: impl AsRef<str>) -> Column {
    Column::node("column", name.as_ref(), [])
}

/// A constant.
pub fn lit(value: impl Into<Literal>) -> Column {
    Column::node("literal", value.into().0, [])
}

/// An expression in SQL. Never build the text from users' input: combine it with [`lit`] instead.
pub fn expr(sql: impl AsRef<str>) -> Column {
    Column::node("sql", sql.as_ref(), [])
}

/// Makes any text one identifier, for [`col`] and for SQL.
pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A column, or its name.
pub trait IntoColumn {
    /// The column.
    fn into_column(self) -> Column;
}

/// A column, or a constant.
pub trait IntoValue {
    /// The column, with a constant wrapped by [`lit`].
    fn into_value(self) -> Column;
}

impl<T: Into<Literal>> IntoValue for T {
    fn into_value(self) -> Column {
        lit(self)
    }
}

macro_rules! conversions {
    ($trait:ident::$method:ident, $convert:expr, $($type:ty),*) => {$(
        impl $trait for $type {
            fn $method(self) -> Column {
                $convert(self)
            }
        }
    )*};
}

conversions!(IntoColumn::into_column, std::convert::identity, Column);
conversions!(IntoColumn::into_column, Column::clone, &Column);
conversions!(IntoColumn::into_column, col, &str, &&str, String, &String);
conversions!(IntoValue::into_value, std::convert::identity, Column);
conversions!(IntoValue::into_value, Column::clone, &Column);

pub(super) fn columns(items: impl IntoIterator<Item = impl IntoColumn>) -> Vec<Column> {
    items.into_iter().map(IntoColumn::into_column).collect()
}
