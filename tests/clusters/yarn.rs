//! YARN with HDFS.

use crate::harness::*;

pub const CASES: &[Case] = &[];
