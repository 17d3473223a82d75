//! The queries behind each kind of plot.

use anyhow::{Context, Result, bail, ensure};
use sparkbridge::{arrow::datatypes::DataType, functions as f, prelude::*};

use super::{Figure, Kind, number};

const BINS: i64 = 20;
const MAX_BARS: u32 = 30;

/// The figure, and a line that says what it shows. `resolution` is how many dots fit across and down.
pub fn aggregate(frame: &DataFrame, kind: Kind, resolution: (i64, i64)) -> Result<(Figure, String)> {
    let (names, schema) = (frame.columns()?, frame.schema()?);
    let (needed, example) = match kind {
        Kind::Hist => (1..=1, "one column"),
        Kind::Bar => (1..=2, "a column of labels, and perhaps one of numbers"),
        _ => (2..=2, "two columns, x and y"),
    };
    ensure!(needed.contains(&names.len()), "this plot takes {example}, and the query has {}", names.len());
    let frame = frame.to_df(["x", "y"].into_iter().take(names.len()))?;
    let axis = |index: usize| Axis::new(["x", "y"][index], &names[index], schema.field(index).data_type());
    match kind {
        Kind::Bar => bars(&frame, &names, (names.len() == 2).then(|| axis(1)).transpose()?),
        Kind::Hist => {
            let ([x], rows, counted) = measured(&frame, [axis(0)?])?;
            histogram(&rows, &x, counted)
        }
        Kind::Line | Kind::Scatter => {
            let ([x, mut y], rows, counted) = measured(&frame, [axis(0)?, axis(1)?])?;
            let joined = kind == Kind::Line;
            let cells = if joined {
                vec![x.bin(resolution.0)]
            } else {
                vec![x.bin(resolution.0), y.bin(resolution.1)]
            };
            let means = rows.group_by(cells).agg([f::avg("x").alias("x"), f::avg("y").alias("y")])?;
            let points: Vec<(f64, f64)> = means.select(["x", "y"])?.order_by(["x"])?.collect_as()?;
            if joined {
                (y.low, y.high) =
                    points.iter().fold((y.high, y.low), |(low, high), (_, y)| (low.min(*y), high.max(*y)));
            }
            let caption = format!("{}{} by {}, {counted}", if joined { "mean " } else { "" }, y.name, x.name);
            let points = points.into_iter().map(|(across, up)| (x.place(across), y.place(up))).collect();
            Ok((Figure::Points { points, joined, x_ends: x.ends(&rows)?, y_ends: y.ends(&rows)? }, caption))
        }
    }
}

/// A column as a double: a number, or a time in seconds.
struct Axis {
    column: &'static str,
    name: String,
    /// The type that it is shown as, if it is a time.
    time: Option<&'static str>,
    is_whole: bool,
    low: f64,
    high: f64,
}

impl Axis {
    fn new(column: &'static str, name: &str, data_type: &DataType) -> Result<Axis> {
        let time = match data_type {
            DataType::Date32 => Some("date"),
            DataType::Timestamp(..) => Some("timestamp"),
            other if other.is_numeric() => None,
            _ => bail!("{name} is neither a number nor a time; cast it, or use a bar plot"),
        };
        Ok(Axis {
            column,
            name: name.to_owned(),
            time,
            is_whole: data_type.is_integer(),
            low: 0.0,
            high: 0.0,
        })
    }

    /// Null unless it is finite.
    fn value(&self) -> Column {
        let value = if self.time.is_some() { col(self.column).cast("timestamp") } else { col(self.column) }
            .cast("double");
        f::when(f::abs(&value).lt(f64::INFINITY), value)
    }

    fn bin(&self, bins: i64) -> Column {
        let width = if self.high > self.low { (self.high - self.low) / bins as f64 } else { 1.0 };
        f::least([f::floor((col(self.column) - self.low) / width), lit(bins - 1)])
    }

    fn place(&self, value: f64) -> f64 {
        if self.high > self.low { ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) } else { 0.5 }
    }

    /// Spark writes times, so that they are in the session's zone.
    fn labels(&self, frame: &DataFrame, values: Vec<f64>) -> Result<Vec<String>> {
        let Some(time) = self.time else { return Ok(values.into_iter().map(number).collect()) };
        let seconds = frame.spark().create_dataframe(values)?.to_df(["at"])?;
        Ok(seconds.select([f::floor("at").cast("timestamp").cast(time).cast("string")])?.collect_as()?)
    }

    fn ends(&self, frame: &DataFrame) -> Result<[String; 2]> {
        self.labels(frame, vec![self.low, self.high])?.try_into().ok().context("an axis has two ends")
    }
}

/// Finds each axis's range. Returns the axes, the rows that can be drawn, and words that count them.
fn measured<const N: usize>(
    frame: &DataFrame,
    mut axes: [Axis; N],
) -> Result<([Axis; N], DataFrame, String)> {
    let values = frame.select(axes.iter().map(|axis| axis.value().alias(axis.column)))?;
    let is_drawn = axes.iter().fold(lit(true), |all, axis| all & col(axis.column).is_not_null());
    let drawn = |axis: &Axis| f::when(is_drawn.clone(), col(axis.column));
    let ends = f::array(axes.iter().flat_map(|axis| [f::min(drawn(axis)), f::max(drawn(axis))]));
    let figures =
        values
            .agg([f::count("*"), f::count(drawn(&axes[0])), ends])?
            .collect_as::<(i64, i64, Vec<Option<f64>>)>()?;
    let (total, count, ends) = figures.into_iter().next().context("no aggregate")?;
    for (axis, ends) in axes.iter_mut().zip(ends.chunks(2)) {
        (axis.low, axis.high) = ends[0].zip(ends[1]).context("there are no values to plot")?;
    }
    let left_out = if count < total {
        format!(" ({} more are null or not finite)", total - count)
    } else {
        String::new()
    };
    Ok((axes, values.filter(is_drawn)?, format!("{count} rows{left_out}")))
}

fn histogram(rows: &DataFrame, x: &Axis, counted: String) -> Result<(Figure, String)> {
    // 1, 2 or 5 times a power of ten, so that the edges are round and integers spread evenly.
    let unit = if x.time == Some("date") { 86_400.0 } else { 1.0 };
    let least = if x.is_whole || x.time.is_some() || x.high == x.low { 1.0 } else { 0.0 };
    let wanted = ((x.high - x.low) / unit / BINS as f64).max(least);
    let power = 10_f64.powf(wanted.log10().floor());
    let width = unit
        * [1.0, 2.0, 5.0]
            .into_iter()
            .map(|step| step * power)
            .find(|width| *width >= wanted)
            .unwrap_or(10.0 * power);
    let start = if x.time.is_some() { x.low } else { (x.low / width).floor() * width };
    // The margin keeps 0.3 in the bin from 0.3, and a day that a clock change shortened in its own.
    let margin = if x.time == Some("date") { 3600.0 / width } else { 1e-9 };
    let counts: Vec<(i64, i64)> =
        rows.group_by([f::floor((col("x") - start) / width + margin)]).count()?.collect_as()?;
    let bins = 0..=counts.iter().map(|(bin, _)| *bin).max().unwrap_or(0).min(2 * BINS);
    let edge = |bin| start + (bin as f64 + if x.time.is_some() { margin } else { 0.0 }) * width;
    let labels = x.labels(rows, bins.clone().map(edge).collect())?;
    let count = |bin| counts.iter().find(|(found, _)| *found == bin).map_or(0.0, |(_, count)| *count as f64);
    Ok((
        Figure::Bars(labels.into_iter().zip(bins.map(count)).collect()),
        format!("{} from each value to the next, {counted}", x.name),
    ))
}

fn bars(frame: &DataFrame, names: &[String], y: Option<Axis>) -> Result<(Figure, String)> {
    let height = y
        .as_ref()
        .map_or_else(|| f::count("*").cast("double"), |y| f::coalesce([f::sum(y.value()), lit(0.0)]));
    let totals = frame
        .group_by([f::coalesce([col("x").cast("string"), lit("NULL")]).alias("x")])
        .agg([height.alias("y")])?;
    let mut bars: Vec<(String, f64)> =
        totals.order_by([col("y").desc(), col("x")])?.limit(MAX_BARS + 1)?.collect_as()?;
    ensure!(!bars.is_empty(), "there are no values to plot");
    let cut =
        if bars.len() > MAX_BARS as usize { format!(", the largest {MAX_BARS}") } else { String::new() };
    bars.truncate(MAX_BARS as usize);
    Ok((
        Figure::Bars(bars),
        format!(
            "{} by {}{cut}",
            y.map_or_else(|| "rows".to_owned(), |y| format!("total {}", y.name)),
            names[0]
        ),
    ))
}
