//! Drivers that run inside the cluster.

use crate::harness::*;

pub const CASES: &[Case] = &[];
