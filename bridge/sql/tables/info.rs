//! What the catalog says of the things in it.

use crate::{
    error::Result,
    jvm::{Arguments, Value},
};

/// A database, which some catalogs call a namespace.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatabaseInfo {
    /// Its name, quoted where SQL needs that.
    pub name: String,
    /// The catalog that holds it.
    pub catalog: Option<String>,
    /// Its comment.
    pub description: Option<String>,
    /// Where its managed tables go.
    pub location: Option<String>,
}

/// Who owns a table's rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableKind {
    /// Dropping the table deletes its files.
    Managed,
    /// Dropping the table leaves its files.
    External,
    /// A saved query.
    View,
    /// A temporary view, of this session or of them all.
    Temporary,
    /// A table that Spark can list but not load.
    Unknown,
}

/// A table or view.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableInfo {
    /// Its own name, unquoted.
    pub name: String,
    /// The catalog that holds it, unless it is temporary.
    pub catalog: Option<String>,
    /// Its database, in as many parts as the catalog uses.
    pub namespace: Vec<String>,
    /// Its comment.
    pub description: Option<String>,
    /// Whether it is managed, external or a view.
    pub kind: TableKind,
}

/// A column of a table or view.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its name, unquoted.
    pub name: String,
    /// Its comment.
    pub description: Option<String>,
    /// Its type in SQL, such as `decimal(12,2)`.
    pub data_type: String,
    /// Whether it may hold nulls.
    pub nullable: bool,
    /// Whether the table is partitioned by it.
    pub is_partition: bool,
    /// Whether the table is bucketed by it.
    pub is_bucket: bool,
}

/// A partition that the metastore knows of.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct PartitionInfo {
    /// Each partition column in order, with its value as text. A null is `None`.
    pub values: Vec<(String, Option<String>)>,
    /// Where its files are.
    pub location: Option<String>,
}

/// A function that SQL can call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// Its own name, unquoted.
    pub name: String,
    /// The catalog that holds it, unless it is temporary.
    pub catalog: Option<String>,
    /// Its database, in as many parts as the catalog uses.
    pub namespace: Vec<String>,
    /// How it is used.
    pub description: Option<String>,
    /// The JVM class that implements it.
    pub class_name: Option<String>,
    /// Whether it is built in or was registered in this session, rather than saved in a catalog.
    pub is_temporary: bool,
}

/// What one of the shim's descriptions can be read into.
pub(super) trait Described: Sized {
    fn read(fields: &mut Arguments) -> Result<Self>;

    fn one(description: Value) -> Result<Self> {
        Self::read(&mut description.try_into()?)
    }

    fn all(descriptions: Value) -> Result<Vec<Self>> {
        descriptions.each(Self::one)
    }
}

/// Spark gives a missing comment as null or as empty text.
fn comment(fields: &mut Arguments) -> Result<Option<String>> {
    Ok(fields.take::<Option<String>>()?.filter(|text| !text.is_empty()))
}

impl Described for DatabaseInfo {
    fn read(fields: &mut Arguments) -> Result<Self> {
        Ok(DatabaseInfo {
            name: fields.take()?,
            catalog: fields.take()?,
            description: comment(fields)?,
            location: fields.take()?,
        })
    }
}

impl Described for TableInfo {
    fn read(fields: &mut Arguments) -> Result<Self> {
        Ok(TableInfo {
            name: fields.take()?,
            catalog: fields.take()?,
            namespace: fields.take_value().each(String::try_from)?,
            description: comment(fields)?,
            kind: match fields.take::<Option<String>>()?.as_deref() {
                Some("MANAGED") => TableKind::Managed,
                Some("EXTERNAL") => TableKind::External,
                Some("VIEW") => TableKind::View,
                Some("TEMPORARY") => TableKind::Temporary,
                _ => TableKind::Unknown,
            },
        })
    }
}

impl Described for ColumnInfo {
    fn read(fields: &mut Arguments) -> Result<Self> {
        Ok(ColumnInfo {
            name: fields.take()?,
            description: comment(fields)?,
            data_type: fields.take()?,
            nullable: fields.take()?,
            is_partition: fields.take()?,
            is_bucket: fields.take()?,
        })
    }
}

impl Described for PartitionInfo {
    fn read(fields: &mut Arguments) -> Result<Self> {
        let columns = fields.take_value().each(String::try_from)?;
        let values = fields.take_value().each(TryInto::try_into)?;
        Ok(PartitionInfo { values: columns.into_iter().zip(values).collect(), location: fields.take()? })
    }
}

impl Described for FunctionInfo {
    fn read(fields: &mut Arguments) -> Result<Self> {
        Ok(FunctionInfo {
            name: fields.take()?,
            catalog: fields.take()?,
            namespace: fields.take_value().each(String::try_from)?,
            description: comment(fields)?,
            class_name: fields.take()?,
            is_temporary: fields.take()?,
        })
    }
}
