//! Metastores and their tables.

use crate::harness::*;

pub const CASES: &[Case] = &[];
