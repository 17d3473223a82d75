//! Assertions that both test programs use.

use std::{
    fmt::Debug,
    thread,
    time::{Duration, Instant},
};

use sparkbridge::Error;

#[track_caller]
pub fn assert_fails<T: Debug>(result: sparkbridge::Result<T>, parts: &[&str]) -> Error {
    let error = result.unwrap_err();
    for part in parts {
        assert!(error.to_string().contains(part), "expected `{part}` in: {error}");
    }
    error
}

#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    wait_until(what, Duration::from_secs(90), Duration::from_millis(20), condition)
}

#[track_caller]
pub fn wait_until(what: &str, limit: Duration, pause: Duration, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + limit;
    while !condition() {
        assert!(Instant::now() < deadline, "still waiting until {what}");
        thread::sleep(pause);
    }
}
