//! sparkbridge against PySpark, side by side: `cargo bench --bench versus [-- NAME_PART...]`.
//!
//! Each side is a process that runs the work named on its standard input and prints its time and answer.
//! The sides take turns, so a slow spell of the machine falls on all of them.

mod command;
mod ours;
mod setup;
mod side;

use std::{env, error::Error, time::Instant};

use setup::Setup;
use side::{Side, Timing};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const LOCAL: &str = "local[2]";
const CLUSTER: &str = "local-cluster[2,1,3072]";
const FROM_PYSPARK: &str = "udf_from_pyspark";
const START: &str = "start";

struct Row {
    work: &'static str,
    title: &'static str,
    master: &'static str,
    target: f64,
    warm_ups: usize,
    runs: usize,
}

const fn row(work: &'static str, title: &'static str, target: f64) -> Row {
    Row { work, title, master: LOCAL, target, warm_ups: 4, runs: 5 }
}

const ROWS: &[Row] = &[
    Row { warm_ups: 1, runs: 5, ..row(START, "process start to first result", 2.5) },
    Row { warm_ups: 40, runs: 15, ..row("collect_4", "collect 4 integer columns", 4.0) },
    row("collect_16", "collect all 16 columns", 5.0),
    row("create", "create from 330 MB of Arrow, then aggregate", 5.0),
    Row { warm_ups: 40, runs: 15, ..row("map_4", "map 4 integer columns, then sum", 4.0) },
    row("map_16", "map 16 columns unchanged into the `noop` sink", 4.0),
    Row { runs: 3, ..row("typed", "collect 1M rows as structs (`collect()`)", 10.0) },
    Row { warm_ups: 15, runs: 9, ..row("udf", "scalar UDF, then sum (`arrow_udf`)", 4.0) },
    Row { warm_ups: 2, runs: 3, ..row("gapply_many", "gapply, 200,000 groups (`applyInArrow`)", 6.0) },
    Row { warm_ups: 2, runs: 5, ..row("gapply_few", "gapply, 10,000 groups", 2.0) },
    Row { warm_ups: 8, runs: 7, ..row("words", "`flat_map` and `reduce_by_key` on 1.5M lines (RDD)", 10.0) },
    Row { warm_ups: 5, runs: 7, ..row("jvm_calls", "10,000 JVM calls (Py4J)", 10.0) },
    Row { warm_ups: 100, runs: 101, ..row("small_trip", "create, map and collect 100 rows", 2.0) },
    Row { warm_ups: 30, runs: 11, ..row("expressions", "build 200 column expressions", 50.0) },
    Row { warm_ups: 30, runs: 11, ..row("selection", "build and select 200 column expressions", 2.0) },
    Row { warm_ups: 100, runs: 101, ..row("select_1", "`select 1`, warm", 1.0) },
    Row {
        warm_ups: 15,
        runs: 9,
        ..row(FROM_PYSPARK, "the scalar UDF in Rust, called from stock PySpark", 3.0)
    },
    Row { master: CLUSTER, ..row("collect_16", "collect 16 columns on `local-cluster[2,1,3072]`", 2.0) },
    Row { master: CLUSTER, ..row("map_16", "map 16 columns on that cluster", 3.0) },
];

const COMMAND_ROWS: [Row; 2] = [
    Row { warm_ups: 2, ..row("", "the command, cold (`spark-sql -e`)", 2.5) },
    row("", "the command, through a warm session", 20.0),
];

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [mode, master, data] = &arguments[..]
        && mode == "--serve"
    {
        return ours::serve(master, data);
    }
    let setup = Setup::install()?;
    let wanted =
        |row: &&Row| arguments.is_empty() || arguments.iter().any(|part| row.title.contains(part.as_str()));

    println!(
        "| work | PySpark default | PySpark tuned | sparkbridge | ratio | target |\n|---|---|---|---|---|---|"
    );
    let mut running: Option<(&str, Vec<Side>)> = None;
    for row in ROWS.iter().filter(wanted) {
        let timings = if row.work == START {
            measure(row, || (0..3).map(|side| time_start(&setup, side)).collect())?
        } else if row.work == FROM_PYSPARK {
            running = None;
            setup.start(2, LOCAL)?.run("write_jar")?;
            let mut sides =
                [0, 1, 3].map(|side| setup.start(side, LOCAL)).into_iter().collect::<Result<Vec<_>>>()?;
            measure(row, || sides.iter_mut().map(|side| side.run("udf")).collect())?
        } else {
            let mut sides = match running.take().filter(|(master, _)| *master == row.master) {
                Some((_, sides)) => sides,
                // Default PySpark would only add a third cluster to the machine.
                None => (usize::from(row.master == CLUSTER)..3)
                    .map(|side| setup.start(side, row.master))
                    .collect::<Result<_>>()?,
            };
            let timings = measure(row, || sides.iter_mut().map(|side| side.run(row.work)).collect())?;
            running = Some((row.master, sides));
            timings
        };
        report(row, &timings);
    }
    drop(running);
    if COMMAND_ROWS.iter().any(|row| wanted(&row)) {
        let commands = command::Commands::start(&setup)?;
        let medians = measure(&COMMAND_ROWS[0], || commands.round())?;
        COMMAND_ROWS.iter().zip(&medians[1..]).for_each(|(row, ours)| report(row, &[medians[0], *ours]));
    }
    Ok(())
}

fn time_start(setup: &Setup, side: usize) -> Result<Timing> {
    let began = Instant::now();
    let mut side = setup.start(side, LOCAL)?;
    let answer = side.run("select_1")?.answer;
    Ok(Timing { seconds: began.elapsed().as_secs_f64(), answer })
}

/// Each side's median, with sparkbridge's last.
fn measure(row: &Row, mut round: impl FnMut() -> Result<Vec<Timing>>) -> Result<Vec<f64>> {
    let rounds = (0..row.warm_ups + row.runs).map(|_| round()).collect::<Result<Vec<_>>>()?;
    if let Some(other) = rounds.iter().flatten().find(|timing| timing.answer != rounds[0][0].answer) {
        return Err(format!(
            "{}: the answers differ: {} and {}",
            row.title, rounds[0][0].answer, other.answer
        )
        .into());
    }
    let median = |side: usize| {
        let mut seconds: Vec<_> = rounds[row.warm_ups..].iter().map(|round| round[side].seconds).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    };
    Ok((0..rounds[0].len()).map(median).collect())
}

fn report(row: &Row, medians: &[f64]) {
    let Some((ours, peers)) = medians.split_last() else { return };
    let ratio = peers.iter().copied().fold(f64::INFINITY, f64::min) / ours;
    let text = |seconds: &f64| {
        if *seconds < 0.1 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
    };
    let times = std::iter::repeat_n(String::new(), 3 - medians.len()).chain(medians.iter().map(text));
    let missed = if ratio < row.target { ", missed" } else { "" };
    println!(
        "| {} | {} | {ratio:.1}x | {}x{missed} |",
        row.title,
        times.collect::<Vec<_>>().join(" | "),
        row.target
    );
}
