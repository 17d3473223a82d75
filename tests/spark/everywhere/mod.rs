//! Everything that involves executors.

mod functions;
mod jobs;
mod results;
mod types;
mod values;
mod workers;
