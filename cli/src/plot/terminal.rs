//! Draws with block and Braille characters.

use std::io::Write;

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::{Figure, extents, number};
use crate::render::{fit, harmless};

const LINES: usize = 16;
const MARGIN: usize = 22;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
/// The bit of each dot in a Braille character, by row and column.
const DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

fn columns(width: usize) -> usize {
    width.saturating_sub(MARGIN).clamp(10, 120)
}

pub fn resolution(width: usize) -> (i64, i64) {
    (2 * columns(width) as i64, 4 * LINES as i64)
}

pub fn draw(figure: &Figure, caption: &str, width: usize, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{}", harmless(caption))?;
    match figure {
        Figure::Bars(bars) => {
            let labels: Vec<_> = bars.iter().map(|(label, _)| fit(&harmless(label), MARGIN)).collect();
            let widest = labels.iter().map(|label| label.width()).max().unwrap_or(0);
            let room = width.saturating_sub(widest + 18).clamp(5, 80) as f64;
            for ((label, (_, value)), (start, end)) in labels.iter().zip(bars).zip(extents(bars)) {
                let (indent, eighths) =
                    ((start * room) as usize, ((end - start) * room * 8.0).ceil() as usize);
                let (padding, bar) = (widest - label.width(), "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]);
                writeln!(out, "{:padding$}{label} │{:indent$}{bar} {}", "", "", number(*value))?;
            }
        }
        Figure::Points { points, joined, x_ends: [left, right], y_ends: [bottom, top] } => {
            let (columns, margin) = (columns(width), top.len().max(bottom.len()));
            for (line, cells) in dots(points, *joined, columns).into_iter().enumerate() {
                let label = [(0, top), (LINES - 1, bottom)]
                    .into_iter()
                    .find(|(at, _)| *at == line)
                    .map_or("", |(_, label)| label);
                let cells = cells
                    .into_iter()
                    .map(|bits| char::from_u32(0x2800 + bits).filter(|_| bits != 0).unwrap_or(' '));
                writeln!(out, "{label:>margin$} │{}", cells.collect::<String>().trim_end())?;
            }
            writeln!(out, "{:margin$} └{}", "", "─".repeat(columns))?;
            match columns.checked_sub(left.len() + 1).filter(|rest| *rest >= right.len()) {
                Some(rest) => writeln!(out, "{:margin$}  {left} {right:>rest$}", ""),
                None => writeln!(out, "{:margin$}  {left} to\n{:margin$}  {right}", "", ""),
            }?;
        }
    }
    Ok(())
}

fn dots(points: &[(f64, f64)], joined: bool, columns: usize) -> Vec<Vec<u32>> {
    let mut grid = vec![vec![0; columns]; LINES];
    let mut set = |(x, y): (f64, f64)| {
        let (across, down) = (
            (x * (2 * columns - 1) as f64).round() as usize,
            ((1.0 - y) * (4 * LINES - 1) as f64).round() as usize,
        );
        grid[down / 4][across / 2] |= DOTS[down % 4][across % 2];
    };
    points.iter().copied().for_each(&mut set);
    for (from, to) in points.iter().zip(points.iter().skip(1)).filter(|_| joined) {
        let steps = 2 * columns.max(2 * LINES);
        let between = |share: f64| (from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share);
        (0..steps).map(|step| between(step as f64 / steps as f64)).for_each(&mut set);
    }
    grid
}
