//! Flattens columns into a program for the shim's `Columns`: a JSON list of steps, children first.

use super::Column;
use crate::{
    error::{Error, Result},
    jvm::Value,
};

/// Spark's analyser recurses once per level, and its time grows faster than the depth.
const MAX_DEPTH: usize = 2000;
/// Shared subtrees count each time they are used, as they do in Spark.
const MAX_NODES: usize = 1_000_000;

/// The program, followed by the JVM objects that it refers to.
pub(in crate::sql) fn encode(columns: &[Column]) -> Result<Value> {
    let (mut steps, mut sources) = (Vec::new(), Vec::new());
    let mut pending: Vec<_> = columns.iter().map(|column| (column, 1)).collect();
    while let Some((Column(node), depth)) = pending.pop() {
        if depth > MAX_DEPTH || steps.len() == MAX_NODES {
            let limits = format!(
                "an expression may be {MAX_DEPTH} levels deep, and one call may have {MAX_NODES} terms"
            );
            return Err(Error::InvalidArgument(limits));
        }
        steps.push((node.operation, node.children.len(), &node.detail));
        sources.extend(node.source.iter().map(|source| Value::from(source.object.clone())));
        pending.extend(node.children.iter().map(|child| (child, depth + 1)));
    }
    // Each parent was visited before its children, and those from right to left.
    steps.reverse();
    sources.push(serde_json::to_string(&steps).map_err(Error::internal)?.into());
    Ok(sources.into_iter().rev().collect())
}
