//! Code and large values that are shipped in the middle of a session.
