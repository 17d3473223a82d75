//! Runs the command as its users do.

mod administration;
mod edge;
mod rust;
mod sandbox;
mod scripted;
mod shell;
mod sshd;
