//! Mixed work from 16 threads, with every answer checked: `cargo bench --bench soak [-- MINUTES]`.
//!
//! It fails on a wrong answer, a hang, or a resource that keeps growing.

mod usage;
mod work;

use std::{
    env, fs, process,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use sparkbridge::{FunctionMode, prelude::*};
use usage::Usage;
use work::Workload;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const THREADS: u64 = 16;
const PHASES: u32 = 10;
/// The JVM has compiled most of its code, and Spark has filled its histories, by the end of this phase.
const SETTLED_PHASE: usize = 4;
const KILL_PERIOD: Duration = Duration::from_secs(3);
const HANG: Duration = Duration::from_secs(300);

fn main() -> Result<()> {
    let minutes = env::args().skip(1).find(|word| word != "--bench").map_or(Ok(30.0), |word| word.parse())?;
    let phase = Duration::from_secs_f64(minutes * 60.0) / PHASES;
    let (scratch, files) = (tempfile::tempdir()?, tempfile::tempdir()?);
    // A heap that is touched at once cannot be mistaken for growth.
    let builder = Spark::builder().install_if_missing().master("local[4,8]").driver_memory("2g");
    let builder = builder.config("spark.driver.extraJavaOptions", "-Xms2g -XX:+AlwaysPreTouch");
    let builder = builder.config("spark.local.dir", scratch.path().display());
    let builder = builder.config("spark.log.level", "OFF").config("spark.sql.shuffle.partitions", 3);
    let spark = builder.connect()?;
    let workload = Workload::new(&spark, files.path())?;

    println!("| phase | checked | workers killed | {} |", Usage::HEADINGS.join(" | "));
    let mut history = Vec::new();
    for number in 0..PHASES {
        let (checked, killed) = run_phase(&spark, &workload, number.into(), Instant::now() + phase)?;
        let usage = Usage::at_rest(&spark, scratch.path())?;
        println!("| {} | {checked} | {killed} | {usage} |", number + 1);
        history.push(usage);
    }
    history[history.len() - 1].check_against(&history[..SETTLED_PHASE])?;
    Ok(spark.stop()?)
}

/// Returns how many answers were checked, and how many workers killed.
fn run_phase(spark: &Spark, workload: &Workload, phase: u64, end: Instant) -> Result<(u64, u64)> {
    let (sender, outcomes) = mpsc::channel();
    thread::scope(|scope| {
        for (thread, sender) in (0..THREADS).zip(std::iter::repeat_n(sender, THREADS as usize)) {
            let mode = if thread % 2 == 0 { FunctionMode::Worker } else { FunctionMode::Direct };
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(phase * THREADS + thread);
                while Instant::now() < end {
                    let _ = sender.send(workload.check_one(spark, mode, &mut random));
                }
            });
        }
        let (mut checked, mut killed, mut next_kill) = (0, 0, Instant::now() + KILL_PERIOD);
        loop {
            match outcomes.recv_timeout(KILL_PERIOD) {
                Ok(Ok(())) => checked += 1,
                Ok(Err(error)) => give_up(&error.to_string()),
                Err(RecvTimeoutError::Timeout) if Instant::now() > end + HANG => give_up("a call hangs"),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok((checked, killed)),
            }
            if Instant::now() > next_kill {
                killed += u64::from(kill_a_worker()?);
                next_kill += KILL_PERIOD;
            }
        }
    })
}

/// Returning would wait for the other threads.
fn give_up(reason: &str) -> ! {
    eprintln!("failed: {reason}");
    process::exit(1)
}

/// Workers are this process's only children.
fn kill_a_worker() -> Result<bool> {
    let threads = fs::read_dir("/proc/self/task")?.flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let Some(child) = fastrand::choice(lists.split_whitespace().collect::<Vec<_>>()) else {
        return Ok(false);
    };
    // SAFETY: `kill` has no preconditions.
    Ok(unsafe { libc::kill(child.parse()?, libc::SIGKILL) } == 0)
}
