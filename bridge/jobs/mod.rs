//! Applications that are submitted to run by themselves, and their handles.

mod command;
mod edge;
mod handle;
mod output;
mod record;
mod results;
mod settings;
mod status;

pub use edge::Edge;
pub use handle::Submitted;
pub use output::LiveOutput;
pub use results::{results_dir, save_result};
pub use status::ApplicationStatus;
