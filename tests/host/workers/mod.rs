//! Settings of workers.

use crate::harness::*;

pub const CASES: &[Case] = &[];
