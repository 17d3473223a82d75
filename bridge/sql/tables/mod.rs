//! The catalog, and writing to its tables.

mod catalog;
mod create;
mod info;
mod merge;

pub use catalog::Catalog;
pub use create::TableBuilder;
pub use info::{ColumnInfo, DatabaseInfo, FunctionInfo, PartitionInfo, TableInfo, TableKind};
pub use merge::{MergeIntoWriter, WhenMatched, WhenNotMatched, WhenNotMatchedBySource};
