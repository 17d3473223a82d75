//! Asks the session's catalogs what they hold.

use std::path::Path;

use super::{
    create::TableBuilder,
    info::{ColumnInfo, DatabaseInfo, Described, FunctionInfo, PartitionInfo, TableInfo},
};
use crate::{
    error::Result,
    jvm::Value,
    sql::{options::path_text, session::Spark},
};

/// A session's databases, tables and functions, made by [`Spark::catalog`].
///
/// Names are as in SQL: `table`, `database.table` or `catalog.database.table`. See [`quote`](crate::quote).
#[derive(Debug, Clone)]
pub struct Catalog {
    pub(super) spark: Spark,
}

impl Spark {
    /// The databases, tables and functions that this session sees.
    pub fn catalog(&self) -> Catalog {
        Catalog { spark: self.clone() }
    }
}

impl Catalog {
    /// The catalog in which names are looked up. At first it is `spark_catalog`, the metastore.
    pub fn current_catalog(&self) -> Result<String> {
        self.call("currentCatalog", [])?.try_into()
    }

    /// Changes the current catalog, for every thread that uses this session.
    pub fn set_current_catalog(&self, name: &str) -> Result<()> {
        self.call("setCurrentCatalog", [name.into()]).map(drop)
    }

    /// The catalogs' names. Spark lists a plugin only once it has been used.
    pub fn list_catalogs(&self) -> Result<Vec<String>> {
        self.call("listCatalogs", [])?.each(String::try_from)
    }

    /// The database in which names are looked up.
    pub fn current_database(&self) -> Result<String> {
        self.call("currentDatabase", [])?.try_into()
    }

    /// Changes the current database, for every thread that uses this session.
    pub fn set_current_database(&self, name: &str) -> Result<()> {
        self.call("setCurrentDatabase", [name.into()]).map(drop)
    }

    /// The current catalog's databases.
    pub fn list_databases(&self) -> Result<Vec<DatabaseInfo>> {
        DatabaseInfo::all(self.call("listDatabases", [])?)
    }

    /// A database. It is an error if there is none of that name.
    pub fn get_database(&self, name: &str) -> Result<DatabaseInfo> {
        DatabaseInfo::one(self.call("getDatabase", [name.into()])?)
    }

    /// Whether there is a database of that name.
    pub fn database_exists(&self, name: &str) -> Result<bool> {
        self.call("databaseExists", [name.into()])?.try_into()
    }

    /// The tables and views of a database, or of the current one for `None`, and the temporary views.
    pub fn list_tables<'a>(&self, database: impl Into<Option<&'a str>>) -> Result<Vec<TableInfo>> {
        TableInfo::all(self.call("listTables", [database.into().into()])?)
    }

    /// A table or view. It is an error if there is none of that name.
    pub fn get_table(&self, name: &str) -> Result<TableInfo> {
        TableInfo::one(self.call("getTable", [name.into()])?)
    }

    /// Whether there is a table or view of that name.
    pub fn table_exists(&self, name: &str) -> Result<bool> {
        self.call("tableExists", [name.into()])?.try_into()
    }

    /// The columns of a table or view.
    pub fn list_columns(&self, table: &str) -> Result<Vec<ColumnInfo>> {
        ColumnInfo::all(self.call("listColumns", [table.into()])?)
    }

    /// The partitions of a metastore's table, sorted by their values as text.
    pub fn list_partitions(&self, table: &str) -> Result<Vec<PartitionInfo>> {
        let mut partitions = PartitionInfo::all(self.call("listPartitions", [table.into()])?)?;
        partitions.sort();
        Ok(partitions)
    }

    /// The functions of a database, or of the current one for `None`, and the built-in and temporary ones.
    pub fn list_functions<'a>(&self, database: impl Into<Option<&'a str>>) -> Result<Vec<FunctionInfo>> {
        FunctionInfo::all(self.call("listFunctions", [database.into().into()])?)
    }

    /// A function. It is an error if there is none of that name.
    pub fn get_function(&self, name: &str) -> Result<FunctionInfo> {
        FunctionInfo::one(self.call("getFunction", [name.into()])?)
    }

    /// Whether there is a function of that name.
    pub fn function_exists(&self, name: &str) -> Result<bool> {
        self.call("functionExists", [name.into()])?.try_into()
    }

    /// Starts defining a table, either empty or over existing files.
    pub fn create_table(&self, name: &str) -> TableBuilder {
        TableBuilder::new(self.clone(), name)
    }

    /// Drops one of this session's temporary views, and says whether there was one.
    pub fn drop_temp_view(&self, name: &str) -> Result<bool> {
        self.call("dropTempView", [name.into()])?.try_into()
    }

    /// Drops a view from `global_temp`, and says whether there was one.
    pub fn drop_global_temp_view(&self, name: &str) -> Result<bool> {
        self.call("dropGlobalTempView", [name.into()])?.try_into()
    }

    /// Keeps a table's or view's rows on the executors once they have been read.
    pub fn cache_table(&self, name: &str) -> Result<()> {
        self.call("cacheTable", [name.into()]).map(drop)
    }

    /// Forgets what [`cache_table`](Self::cache_table) kept.
    pub fn uncache_table(&self, name: &str) -> Result<()> {
        self.call("uncacheTable", [name.into()]).map(drop)
    }

    /// Whether a table or view is cached.
    pub fn is_cached(&self, name: &str) -> Result<bool> {
        self.call("isCached", [name.into()])?.try_into()
    }

    /// Forgets every cached table and frame, in all sessions.
    pub fn clear_cache(&self) -> Result<()> {
        self.call("clearCache", []).map(drop)
    }

    /// Makes all sessions list a table's files again, after another writer has changed them.
    pub fn refresh_table(&self, name: &str) -> Result<()> {
        self.call("refreshTable", [name.into()]).map(drop)
    }

    /// Like [`refresh_table`](Self::refresh_table), for every table and cached frame that reads from `path`.
    pub fn refresh_by_path(&self, path: impl AsRef<Path>) -> Result<()> {
        self.call("refreshByPath", [path_text(path.as_ref())?]).map(drop)
    }

    /// Tells the metastore of the partition directories that have appeared in a table's location.
    pub fn recover_partitions(&self, table: &str) -> Result<()> {
        self.call("recoverPartitions", [table.into()]).map(drop)
    }

    pub(super) fn call(&self, method: &'static str, arguments: impl Into<Vec<Value>>) -> Result<Value> {
        self.spark.call_in("CatalogCalls", method, arguments)
    }
}
