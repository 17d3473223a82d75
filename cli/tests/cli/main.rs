//! Runs the command as its users do.

mod administration;
mod edge;
mod rust;
mod sandbox;
mod scripted;
mod shell;
#[path = "../../../tests/common/sshd.rs"]
mod sshd;
