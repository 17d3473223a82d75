//! The resident memory of this process and its workers, from Linux's `/proc`.

use std::fs;

use crate::Result;

/// Workers are this process's only children.
fn processes() -> Result<Vec<String>> {
    let threads = fs::read_dir("/proc/self/task")?.flatten();
    let children: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    Ok(children.split_whitespace().chain(["self"]).map(str::to_owned).collect())
}

fn total(field: &str) -> Result<u64> {
    let bytes = |process: String| -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{process}/status"))?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        Ok(kilobytes.ok_or("no such figure")?.trim().parse::<u64>()? << 10)
    };
    processes()?.into_iter().map(bytes).sum()
}

pub fn now() -> Result<u64> {
    total("VmRSS:")
}

/// How far memory rose above `base` while `work` ran.
pub fn peak_above(base: u64, work: impl FnOnce() -> Result<()>) -> Result<u64> {
    for process in processes()? {
        // Resets the high-water mark.
        fs::write(format!("/proc/{process}/clear_refs"), "5")?;
    }
    work()?;
    Ok(total("VmHWM:")?.saturating_sub(base))
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}
