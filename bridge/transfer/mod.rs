//! Moves data between Arrow and Spark. `docs/architecture.md` describes the two formats.
//!
//! Spark to Rust: the shim copies Spark's vectors or rows, as they are, into a *chunk*, and Rust builds
//! Arrow arrays from it. Rust to Spark: a *layout* lists Arrow's buffers, and the shim reads them in place.

mod arena;
mod arrays;
mod chunk;
mod collect;
mod columns;
mod conform;
#[cfg(test)]
mod damaged_chunks;
mod layout;
mod lossless;
mod memory;
mod rows;
mod schema;
mod slices;
mod spool;
mod stream;
mod types;
mod upload;

pub(crate) use chunk::{Decoder, with_chunk};
pub(crate) use collect::collect;
pub(crate) use conform::conform;
pub(crate) use layout::Layout;
pub(crate) use memory::{Claim, bytes_in, variable_values_in};
pub(crate) use schema::{schema_from_json, schema_to_json};
pub(crate) use slices::conformed_slices;
pub use stream::BatchStream;
pub(crate) use types::{MAX_DEPTH, canonical_schema, map, timestamp};
pub(crate) use upload::{upload, upload_partitions};

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("sparkbridge needs a 64-bit little-endian target");

use crate::error::Error;

/// Puts the enclosing column's name in front of a nested field's.
fn within(parent: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Conversion { column, reason } => {
            Error::Conversion { column: format!("{parent}.{column}"), reason }
        }
        other => other,
    }
}
