//! What the process holds when no work is running.

use std::{fmt, fs, path::Path, thread, time::Duration};

use sparkbridge::prelude::*;
use walkdir::WalkDir;

use crate::Result;

pub struct Usage([u64; 7]);

impl Usage {
    pub const HEADINGS: [&str; 7] = [
        "resident MiB",
        "heap MiB",
        "JVM references",
        "Rust references",
        "threads",
        "descriptors",
        "scratch KiB",
    ];
    /// How much each may grow. Pools of threads and workers vary with the last seconds' work.
    const ALLOWANCES: [u64; 7] = [200, 50, 0, 0, 40, 40, 1024];

    pub fn at_rest(spark: &Spark, scratch: &Path) -> Result<Usage> {
        // Spark deletes shuffles and broadcasts once their handles have been collected.
        for _ in 0..3 {
            spark.jvm().class("java.lang.System")?.call("gc", [])?;
            thread::sleep(Duration::from_secs(2));
        }
        let (gauges, status) = (spark.gauges()?, fs::read_to_string("/proc/self/status")?);
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        let files = WalkDir::new(scratch).into_iter().flatten().flat_map(|entry| entry.metadata());
        Ok(Usage([
            resident.ok_or("no VmRSS")?.trim().parse::<u64>()? >> 10,
            gauges.heap_used_bytes >> 20,
            gauges.jvm_references,
            gauges.rust_references,
            lasting_threads()?,
            fs::read_dir("/proc/self/fd")?.count() as u64,
            files.filter(|file| file.is_file()).map(|file| file.len()).sum::<u64>() >> 10,
        ]))
    }

    /// Against the highest of the earlier figures, since the heap at rest follows how busy its phase was.
    pub fn check_against(&self, earlier: &[Usage]) -> Result<()> {
        for (index, (heading, now)) in Usage::HEADINGS.into_iter().zip(self.0).enumerate() {
            let before = earlier.iter().map(|usage| usage.0[index]).max().unwrap_or(0);
            if now > before + Usage::ALLOWANCES[index] {
                return Err(format!("{heading} grew from {before} to {now}").into());
            }
        }
        Ok(())
    }
}

/// Leaves out two of Spark's pools, which start a thread for each stage, up to 1,024, and keep it for a minute.
fn lasting_threads() -> Result<u64> {
    let names = fs::read_dir("/proc/self/task")?
        .flatten()
        .flat_map(|thread| fs::read_to_string(thread.path().join("comm")));
    Ok(names.filter(|name| !["shuffle-exchang", "ResultQueryStag"].contains(&name.trim())).count() as u64)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.map(|figure| figure.to_string()).join(" | "))
    }
}
