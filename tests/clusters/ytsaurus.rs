//! YTsaurus's own client, as far as a mock proxy.

use crate::harness::*;

pub const CASES: &[Case] = &[];
