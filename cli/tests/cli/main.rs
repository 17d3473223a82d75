//! Runs the command as its users do.

mod administration;
mod rust;
mod sandbox;
mod scripted;
mod shell;
