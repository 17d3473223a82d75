//! Updates, inserts and deletes a table's rows from a frame's.

use crate::{
    error::{Error, Result},
    jvm::Value,
    sql::{
        column::{Column, encode},
        dataframe::DataFrame,
        transform::names,
    },
};

/// Describes a merge, made by [`DataFrame::merge_into`]. For each row, the first clause that fits applies.
#[derive(Debug, Clone)]
#[must_use]
pub struct MergeIntoWriter {
    source: DataFrame,
    table: String,
    on: Column,
    clauses: Vec<Clause>,
}

#[derive(Debug, Clone)]
struct Clause {
    rows: &'static str,
    condition: Option<Column>,
    action: &'static str,
    columns: Vec<String>,
    values: Vec<Column>,
}

/// A clause that waits for its action.
#[derive(Debug, Clone)]
struct Pending {
    merge: MergeIntoWriter,
    rows: &'static str,
    condition: Option<Column>,
}

/// Rows that are in both the table and the frame.
#[derive(Debug, Clone)]
#[must_use]
pub struct WhenMatched(Pending);

/// Rows of the frame that match none in the table.
#[derive(Debug, Clone)]
#[must_use]
pub struct WhenNotMatched(Pending);

/// Rows of the table that match none in the frame.
#[derive(Debug, Clone)]
#[must_use]
pub struct WhenNotMatchedBySource(Pending);

impl DataFrame {
    /// Starts merging these rows into a table of a format such as Iceberg.
    ///
    /// In conditions and values, the table's columns go by its own name, as in `col("people.id")`, and the
    /// frame's by its [`alias`](Self::alias) or [`col`](Self::col).
    pub fn merge_into(&self, table: &str, on: Column) -> MergeIntoWriter {
        MergeIntoWriter { source: self.clone(), table: table.to_owned(), on, clauses: Vec::new() }
    }
}

impl MergeIntoWriter {
    /// Adds a clause for matching rows: all for `None`, or those for which `condition` is true.
    pub fn when_matched(self, condition: impl Into<Option<Column>>) -> WhenMatched {
        WhenMatched(Pending { merge: self, rows: "matched", condition: condition.into() })
    }

    /// Adds a clause for the frame's other rows: all for `None`, or those for which `condition` is true.
    pub fn when_not_matched(self, condition: impl Into<Option<Column>>) -> WhenNotMatched {
        WhenNotMatched(Pending { merge: self, rows: "not_matched", condition: condition.into() })
    }

    /// Adds a clause for the table's other rows: all for `None`, or those for which `condition` is true.
    pub fn when_not_matched_by_source(self, condition: impl Into<Option<Column>>) -> WhenNotMatchedBySource {
        let condition = condition.into();
        WhenNotMatchedBySource(Pending { merge: self, rows: "not_matched_by_source", condition })
    }

    /// Runs the merge, as one commit.
    pub fn merge(self) -> Result<()> {
        self.check()?;
        let clauses = self.clauses.iter().map(Clause::to_value).collect::<Result<_>>()?;
        self.source.call_in("Merges", "merge", [self.table.into(), encode(&[self.on])?, clauses]).map(drop)
    }

    /// Spark checks these only when it parses SQL.
    fn check(&self) -> Result<()> {
        let refuse = |reason| Err(Error::InvalidArgument(reason));
        if self.clauses.is_empty() {
            return refuse("a merge needs a clause, such as when_matched(None).update_all()".to_owned());
        }
        for (position, Clause { rows, action, columns, .. }) in self.clauses.iter().enumerate() {
            let takes_all = |earlier: &Clause| earlier.rows == *rows && earlier.condition.is_none();
            if self.clauses[..position].iter().any(takes_all) {
                return refuse(format!("a when_{rows} clause can never apply after one with no condition"));
            }
            if columns.is_empty() && ["update", "insert"].contains(action) {
                return refuse(format!("a merge's {action} needs at least one column"));
            }
        }
        Ok(())
    }
}

impl Clause {
    fn to_value(&self) -> Result<Value> {
        let (condition, values) = (encode(self.condition.as_slice())?, encode(&self.values)?);
        Ok(Value::List(vec![self.rows.into(), self.action.into(), condition, names(&self.columns), values]))
    }
}

impl Pending {
    fn then(self, action: &'static str) -> MergeIntoWriter {
        self.then_set(action, Vec::<(String, Column)>::new())
    }

    fn then_set(
        self,
        action: &'static str,
        assignments: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> MergeIntoWriter {
        let Pending { mut merge, rows, condition } = self;
        let (columns, values) = assignments.into_iter().map(|(name, value)| (name.into(), value)).unzip();
        merge.clauses.push(Clause { rows, condition, action, columns, values });
        merge
    }
}

impl WhenMatched {
    /// Sets each of the table's columns to the frame's of that name.
    pub fn update_all(self) -> MergeIntoWriter {
        self.0.then("update_all")
    }

    /// Sets these columns or nested fields.
    pub fn update(self, values: impl IntoIterator<Item = (impl Into<String>, Column)>) -> MergeIntoWriter {
        self.0.then_set("update", values)
    }

    /// Deletes the table's row.
    pub fn delete(self) -> MergeIntoWriter {
        self.0.then("delete")
    }
}

impl WhenNotMatched {
    /// Adds the frame's row, matching columns by name.
    pub fn insert_all(self) -> MergeIntoWriter {
        self.0.then("insert_all")
    }

    /// Adds a row with these values.
    pub fn insert(self, values: impl IntoIterator<Item = (impl Into<String>, Column)>) -> MergeIntoWriter {
        self.0.then_set("insert", values)
    }
}

impl WhenNotMatchedBySource {
    /// Sets these columns or nested fields.
    pub fn update(self, values: impl IntoIterator<Item = (impl Into<String>, Column)>) -> MergeIntoWriter {
        self.0.then_set("update", values)
    }

    /// Deletes the table's row.
    pub fn delete(self) -> MergeIntoWriter {
        self.0.then("delete")
    }
}
