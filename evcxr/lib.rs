//! sparkbridge as a shared library. evcxr links a static one into each cell anew, and only one copy can own the JVM.

pub use sparkbridge::*;
