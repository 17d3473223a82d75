//! Draws as SVG.

use std::io::Write;

use anyhow::Result;

use super::{Figure, extents, number};
use crate::render::{fit, harmless};

pub const RESOLUTION: (i64, i64) = (300, 180);
const LEFT: f64 = 170.0;
const TOP: f64 = 40.0;
const WIDTH: f64 = 600.0;
const HEIGHT: f64 = 360.0;
const BAR: f64 = 22.0;
const INK: &str = "#3b6ea5";

pub fn draw(figure: &Figure, caption: &str, out: &mut dyn Write) -> Result<()> {
    let height = if let Figure::Bars(bars) = figure { BAR * bars.len() as f64 } else { HEIGHT };
    let (full_width, full_height) = (LEFT + WIDTH + 110.0, TOP + height + 40.0);
    let size = format!(r#"width="{full_width}" height="{full_height}""#);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">"#
    )?;
    writeln!(out, r#"<rect {size} fill="white"/>"#)?;
    text(out, (LEFT, TOP - 16.0), "start", caption)?;
    match figure {
        Figure::Bars(bars) => {
            for (index, ((label, value), (start, end))) in bars.iter().zip(extents(bars)).enumerate() {
                let (x, y, length) = (LEFT + start * WIDTH, TOP + BAR * index as f64, (end - start) * WIDTH);
                writeln!(
                    out,
                    r#"<rect x="{x:.1}" y="{y}" width="{length:.1}" height="{}" fill="{INK}"/>"#,
                    BAR - 3.0
                )?;
                text(out, (LEFT - 8.0, y + 14.0), "end", &fit(label, 22))?;
                text(out, (x + length + 6.0, y + 14.0), "start", &number(*value))?;
            }
        }
        Figure::Points { points, joined, x_ends: [left, right], y_ends: [bottom, top] } => {
            writeln!(out, r#"<path d="M{LEFT} {TOP}v{HEIGHT}h{WIDTH}" fill="none" stroke="gray"/>"#)?;
            let placed = points.iter().enumerate().map(|(index, (x, y))| {
                let step = if *joined && index > 0 { 'L' } else { 'M' };
                format!("{step}{:.1} {:.1}h0", LEFT + x * WIDTH, TOP + (1.0 - y) * HEIGHT)
            });
            let (path, stroke) = (placed.collect::<String>(), if *joined { 2 } else { 4 });
            writeln!(
                out,
                r#"<path d="{path}" fill="none" stroke="{INK}" stroke-width="{stroke}" stroke-linecap="round"/>"#
            )?;
            text(out, (LEFT - 8.0, TOP + 5.0), "end", top)?;
            text(out, (LEFT - 8.0, TOP + HEIGHT), "end", bottom)?;
            text(out, (LEFT, TOP + HEIGHT + 20.0), "start", left)?;
            text(out, (LEFT + WIDTH, TOP + HEIGHT + 20.0), "end", right)?;
        }
    }
    Ok(writeln!(out, "</svg>")?)
}

fn text(out: &mut dyn Write, (x, y): (f64, f64), anchor: &str, text: &str) -> Result<()> {
    let text = harmless(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    Ok(writeln!(out, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#)?)
}
