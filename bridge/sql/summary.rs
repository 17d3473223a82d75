//! A first look at a frame.

use arrow::datatypes::{DataType, IntervalUnit};

use super::{
    column::{Column, col, lit},
    dataframe::DataFrame,
    functions::{self as f, call_function},
};
use crate::error::Result;

const QUARTILES: [(&str, f64); 3] = [("q25", 0.25), ("q50", 0.5), ("q75", 0.75)];

impl DataFrame {
    /// One row for each column, from one pass: `column`, `type`, `nulls`, `distinct`, `min`, `max`, `mean`,
    /// `stddev`, and the quartiles `q25`, `q50` and `q75`.
    ///
    /// `distinct` is an estimate, usually within 2%, and the quartiles are within 0.01% in rank. A figure that a
    /// type does not have is null.
    pub fn summary(&self) -> Result<DataFrame> {
        let (schema, types) = (self.schema()?, self.dtypes()?);
        let by_position = self.to_df((0..types.len()).map(|index| format!("c{index}")))?;
        let row = |(index, (name, kind)): (usize, (String, String))| {
            let (values, data_type) = (col(format!("c{index}")), schema.field(index).data_type());
            let is_flat = !data_type.is_nested()
                && !matches!(data_type, DataType::Null | DataType::Interval(IntervalUnit::MonthDayNano));
            let only = |applies: bool, kind: &str, figure: Column| {
                if applies { figure } else { lit(None::<i32>) }.cast(kind)
            };
            let numeric = |figure| only(data_type.is_numeric(), "double", figure);
            let (number, shown) = (
                values.cast("double"),
                if *data_type == DataType::Binary { f::hex(&values) } else { values.clone() },
            );
            let figures = [
                ("column", lit(name)),
                ("type", lit(kind)),
                ("nulls", f::count("*") - f::count(&values)),
                (
                    "distinct",
                    only(
                        is_flat,
                        "long",
                        f::least([
                            call_function("approx_count_distinct", [values.clone(), lit(0.02)]),
                            f::count(&values),
                        ]),
                    ),
                ),
                ("min", only(is_flat, "string", f::min(&shown))),
                ("max", only(is_flat, "string", f::max(&shown))),
                ("mean", numeric(f::avg(&number))),
                ("stddev", numeric(f::stddev(&number))),
            ];
            let quartiles =
                call_function("percentile_approx", [number, f::array(QUARTILES.map(|(_, rank)| lit(rank)))]);
            let quartiles =
                (0..).zip(QUARTILES).map(|(index, (name, _))| (name, numeric(quartiles.get_item(index))));
            call_function(
                "named_struct",
                figures.into_iter().chain(quartiles).flat_map(|(name, figure)| [lit(name), figure]),
            )
        };
        let rows = f::array(types.into_iter().enumerate().map(row)).alias("rows");
        by_position.agg([rows])?.select([call_function("inline", [col("rows")])])
    }
}
