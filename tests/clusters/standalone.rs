//! A standalone master with two workers.

use crate::harness::*;

pub const CASES: &[Case] = &[];
