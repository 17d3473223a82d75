//! Everything that involves executors.

mod datasets;
mod functions;
mod jobs;
mod native;
mod packages;
mod results;
mod types;
mod values;
mod workers;
