//! Plots. Spark aggregates the rows to what the picture can show, and only that comes back.

mod data;
mod svg;
mod terminal;

use std::io::Write;

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use sparkbridge::DataFrame;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
pub enum Kind {
    /// Counts the first column's values in bins
    Hist,
    /// Sums the second column, or counts rows, for each value of the first
    Bar,
    /// The mean of the second column along the first
    Line,
    /// The second column against the first
    Scatter,
}

#[derive(Serialize, Deserialize)]
pub struct Plot {
    pub kind: Kind,
    /// The terminal's width, or `None` for SVG.
    pub width: Option<usize>,
}

/// What is drawn.
enum Figure {
    Bars(Vec<(String, f64)>),
    /// Points from (0, 0) to (1, 1), with the labels of each axis's ends.
    Points {
        points: Vec<(f64, f64)>,
        joined: bool,
        x_ends: [String; 2],
        y_ends: [String; 2],
    },
}

pub fn draw(frame: &DataFrame, plot: &Plot, out: &mut dyn Write) -> Result<()> {
    let resolution = plot.width.map_or(svg::RESOLUTION, terminal::resolution);
    let (figure, caption) = data::aggregate(frame, plot.kind, resolution)?;
    match plot.width {
        Some(width) => terminal::draw(&figure, &caption, width, out),
        None => svg::draw(&figure, &caption, out),
    }
}

/// Where zero and the bar's end lie, from 0 to 1, on a scale that holds zero and every bar.
fn extents(bars: &[(String, f64)]) -> impl Iterator<Item = (f64, f64)> {
    let (low, high) =
        bars.iter().fold((0.0_f64, 0.0_f64), |(low, high), (_, value)| (low.min(*value), high.max(*value)));
    let place = move |value: f64| if high > low { (value - low) / (high - low) } else { 0.0 };
    bars.iter().map(move |(_, value)| (place(value.min(0.0)), place(value.max(0.0))))
}

/// With at most six significant digits, unless it is whole.
fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        return value.to_string();
    }
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if (1e-4..1e15).contains(&value.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
