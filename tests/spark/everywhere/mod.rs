//! Everything that involves executors.

mod cancelling;
mod datasets;
mod functions;
mod guests;
mod jobs;
mod native;
mod packages;
mod results;
mod streaming;
mod types;
mod values;
mod workers;
