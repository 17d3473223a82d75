//! sparkbridge against its peers, side by side: `cargo bench --bench versus [-- core | wide | TITLE_PART...]`.
//!
//! The sides take turns, so a slow spell of the machine falls on all of them.

mod checksum;
mod command;
mod ours;
mod rows;
mod setup;
mod side;
mod sides;
mod sources;

use std::{env, error::Error};

use rows::Row;
use setup::Setup;
use side::Kind;
use sides::Sides;
use sparkbridge::arrow;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const HEADING: &str = "| work | PySpark | tuned | other peer | Spark alone | sparkbridge | ratio | target |\n\
                       |---|---|---|---|---|---|---|---|";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if let [kind, master, warehouse @ ..] = &arguments[..]
        && kind == "Library"
    {
        return ours::serve(master, warehouse.first());
    }
    let setup = Setup::install()?;
    let mut sides = Sides::new(&setup, rows::LOCAL);
    let mut generator = Sides::new(&setup, rows::LOCAL);
    sources::generate(&setup.root, move |statement| {
        // The request must not name a source, as none is defined yet.
        generator.run(Kind::Default, &format!("define {}", statement.replace("from ", "FROM "))).map(drop)
    })?;

    for (table, rows) in [("core", rows::core()), ("wide", rows::wide())] {
        let is_wanted = |row: &Row| {
            arguments.is_empty()
                || arguments.iter().any(|part| part == table || row.title.contains(part.as_str()))
        };
        for (index, row) in rows.into_iter().filter(is_wanted).enumerate() {
            if index == 0 {
                println!("\n{HEADING}");
            }
            sides.make_room_for(&row);
            report(&row, &measure(&row, &mut sides)?);
        }
    }
    Ok(())
}

/// The median of each peer, then of sparkbridge, then of the floor if there is one.
fn measure(row: &Row, sides: &mut Sides) -> Result<Vec<f64>> {
    let contenders = row.peers.iter().chain([&row.ours]).map(|kind| (*kind, &row.request));
    let turns: Vec<_> = contenders.chain(row.floor.iter().map(|request| (Kind::Tuned, request))).collect();
    let (mut times, mut expected) = (vec![Vec::new(); turns.len()], None);
    for _ in 0..row.warm_ups + row.runs {
        for ((kind, request), times) in turns.iter().zip(&mut times) {
            let timing = sides.run(*kind, request)?;
            let expected = expected.get_or_insert_with(|| timing.answer.clone());
            if timing.answer != *expected && *request == &row.request {
                return Err(format!("{}: {kind:?} gave {}, not {expected}", row.title, timing.answer).into());
            }
            times.push(timing.seconds);
        }
    }
    let median = |mut times: Vec<f64>| {
        times[row.warm_ups..].sort_by(f64::total_cmp);
        times[row.warm_ups + row.runs / 2]
    };
    Ok(times.into_iter().map(median).collect())
}

fn report(row: &Row, medians: &[f64]) {
    let (peers, rest) = medians.split_at(row.peers.len());
    let (ours, floor) = (rest[0], rest.get(1).copied());
    let best = peers.iter().copied().fold(f64::INFINITY, f64::min);
    // Where Spark alone takes over half of the best peer's time, no bridge can halve it.
    let target = row.target.unwrap_or(if floor.is_some_and(|floor| floor > best / 2.0) { 1.0 } else { 2.0 });
    let peer = |kinds: &[Kind]| Some(peers[row.peers.iter().position(|kind| kinds.contains(kind))?]);
    let text = |seconds: Option<f64>| match seconds {
        Some(seconds) if seconds < 0.1 => format!("{:.1} ms", seconds * 1e3),
        Some(seconds) => format!("{seconds:.2} s"),
        None => String::new(),
    };
    let other = peer(&[Kind::Connect, Kind::SparkSql]);
    let times = [peer(&[Kind::Default]), peer(&[Kind::Tuned]), other, floor, Some(ours)].map(text);
    let missed = if best / ours < target { ", missed" } else { "" };
    println!("| {} | {} | {:.1}x | {target}x{missed} |", row.title, times.join(" | "), best / ours);
}
