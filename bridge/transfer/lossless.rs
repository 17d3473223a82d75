//! Converts arrays without children to their canonical type. Nothing wraps, rounds or becomes null.

use std::sync::Arc;

use arrow::{
    array::{Array, ArrayRef, AsArray, Int64Array, PrimitiveArray},
    compute::{CastOptions, cast_with_options},
    datatypes::{
        ArrowPrimitiveType, DataType, Decimal128Type, Field, Int64Type, IntervalMonthDayNanoType,
        IntervalUnit, Time64NanosecondType, TimeUnit, TimestampNanosecondType,
    },
    util::display::array_value_to_string,
};

use super::{
    conform::{failed, mismatch},
    types,
};
use crate::error::{Error, Result};

const NANOS_PER_DAY: i64 = 86_400_000_000_000;

/// Arrow's cast, failing where it would give a null.
pub(super) fn cast(array: &ArrayRef, to: &DataType, field: &Field) -> Result<ArrayRef> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
        .map_err(failed(field))
}

pub(super) fn convert(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    let (found, wanted) = (array.data_type(), field.data_type());
    let array = if found == wanted {
        array.clone()
    } else if types::canonical_flat(found).is_none()
        || types::canonical_flat(found) != types::canonical_flat(wanted)
    {
        return Err(mismatch(format!("column `{}` is {found}, but is declared {wanted}", field.name())));
    } else if let (Some(from), Some(to)) = (nanos_per_tick(found), nanos_per_tick(wanted)) {
        change_unit(array, field, from, to)?
    } else {
        cast(array, wanted, field)?
    };
    check_values(&array, field)?;
    Ok(array)
}

fn nanos_per_tick(data_type: &DataType) -> Option<i64> {
    let unit = match data_type {
        DataType::Date32 => return Some(NANOS_PER_DAY),
        DataType::Date64 => &TimeUnit::Millisecond,
        DataType::Timestamp(unit, _)
        | DataType::Time32(unit)
        | DataType::Time64(unit)
        | DataType::Duration(unit) => unit,
        _ => return None,
    };
    Some(match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    })
}

/// Arrow's own casts between units truncate, and shift timestamps that gain or lose a zone.
fn change_unit(array: &ArrayRef, field: &Field, from: i64, to: i64) -> Result<ArrayRef> {
    let as_integers = if array.data_type().primitive_width() == Some(4) {
        cast(array, &DataType::Int32, field)?
    } else {
        array.clone()
    };
    let ticks = cast(&as_integers, &DataType::Int64, field)?;
    let ticks = ticks.as_primitive::<Int64Type>();
    let refuse = |value, problem| {
        Error::conversion(field.name(), format!("the {} value {value} {problem}", array.data_type()))
    };
    let (factor, divisor) = (from / to, to / from);
    let converted: Int64Array = if from == to {
        ticks.clone()
    } else if from > to {
        ticks.try_unary(|value| {
            value.checked_mul(factor).ok_or_else(|| refuse(value, "is out of Spark's range"))
        })?
    } else {
        let too_fine = "is finer than Spark's type; round it first with a cast";
        ticks.try_unary(|value| {
            if value % divisor == 0 { Ok(value / divisor) } else { Err(refuse(value, too_fine)) }
        })?
    };
    let converted: ArrayRef = Arc::new(converted);
    let narrowed = if field.data_type() == &DataType::Date32 {
        cast(&converted, &DataType::Int32, field)?
    } else {
        converted
    };
    let retyped = narrowed.into_data().into_builder().data_type(field.data_type().clone()).build();
    retyped.map(arrow::array::make_array).map_err(failed(field))
}

/// Refuses values that Arrow's type can hold and Spark's cannot.
fn check_values(array: &ArrayRef, field: &Field) -> Result<()> {
    let digits = types::fraction_digits(field).unwrap_or(6);
    let tick = 10_i64.pow(9 - u32::from(digits));
    match field.data_type() {
        DataType::Decimal128(precision, _) => {
            let largest = 10_i128.pow(u32::from(*precision)) - 1;
            let fits = |value: i128| value.wrapping_add(largest) as u128 <= 2 * largest as u128;
            match first_misfit(array.as_primitive::<Decimal128Type>(), fits) {
                // Arrow's own formatting would drop the extra digits.
                Some(row) => Err(Error::conversion(
                    field.name(),
                    format!(
                        "the unscaled value {} has more than {precision} digits",
                        array.as_primitive::<Decimal128Type>().value(row)
                    ),
                )),
                None => Ok(()),
            }
        }
        DataType::Time64(_) => {
            let fits = |nanos| (0..NANOS_PER_DAY).contains(&nanos) && nanos % tick == 0;
            require(
                array.as_primitive::<Time64NanosecondType>(),
                field,
                fits,
                &format!("a time of day with {digits} decimals"),
            )
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            let fits = |nanos| nanos % tick == 0;
            require(
                array.as_primitive::<TimestampNanosecondType>(),
                field,
                fits,
                &format!("a timestamp with {digits} decimals"),
            )
        }
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            let intervals = array.as_primitive::<IntervalMonthDayNanoType>();
            require(
                intervals,
                field,
                |interval| interval.nanoseconds % 1000 == 0,
                "a whole number of microseconds",
            )
        }
        _ => Ok(()),
    }
}

fn first_misfit<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    fits: impl Fn(T::Native) -> bool,
) -> Option<usize> {
    // Without branches or nulls, the usual case is one quick pass.
    if array.values().iter().fold(true, |all, value| all & fits(*value)) {
        return None;
    }
    array.iter().position(|value| value.is_some_and(|value| !fits(value)))
}

fn require<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    field: &Field,
    fits: impl Fn(T::Native) -> bool,
    kind: &str,
) -> Result<()> {
    let Some(row) = first_misfit(array, fits) else { return Ok(()) };
    let value = array_value_to_string(array, row).unwrap_or_else(|_| format!("{:?}", array.value(row)));
    Err(Error::conversion(field.name(), format!("{value} is not {kind}, as Spark's type requires")))
}
