//! Reads Rust values out of arrays.

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, ListArray, PrimitiveArray, StringArray,
    temporal_conversions::date32_to_datetime, types::*,
};
use arrow_schema::{DataType, TimeUnit};
use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc};

use super::decimal_type;
use crate::{apply::FunctionResult, decimal::FixedDecimal};

/// A type that a typed function can take. The manual's page on UDFs lists them.
#[diagnostic::on_unimplemented(
    message = "a typed function cannot take `{Self}`",
    note = "take bool, a signed integer, a float, &str, &[u8], a chrono type, FixedDecimal, or a Vec or Option of these"
)]
pub trait UdfArgument: 'static {
    /// This type, borrowing from a batch.
    type Item<'a>;
    #[doc(hidden)]
    type Column;

    #[doc(hidden)]
    fn data_type() -> DataType;

    #[doc(hidden)]
    fn column(array: &ArrayRef) -> FunctionResult<Self::Column>;

    /// `None` for a null that this type cannot hold.
    #[doc(hidden)]
    fn read(column: &Self::Column, row: usize) -> FunctionResult<Option<Self::Item<'_>>>;
}

fn downcast<T: Array + Clone + 'static>(array: &ArrayRef) -> FunctionResult<T> {
    let unexpected = || format!("an argument has the unexpected type {}", array.data_type());
    Ok(array.as_any().downcast_ref::<T>().ok_or_else(unexpected)?.clone())
}

fn in_range<T>(converted: Option<T>, raw: impl std::fmt::Display, unit: &str) -> FunctionResult<T> {
    Ok(converted.ok_or_else(|| format!("{raw} {unit} from 1970 is outside chrono's range"))?)
}

fn instant(micros: i64) -> FunctionResult<DateTime<Utc>> {
    in_range(DateTime::from_timestamp_micros(micros), micros, "microseconds")
}

macro_rules! arguments {
    ($($({$($generics:tt)*})? $type:ty as $item:ty: $array:ty, $data_type:expr, |$value:ident| $read:expr;)*) => {$(
        impl$(<$($generics)*>)? UdfArgument for $type {
            type Item<'a> = $item;
            type Column = $array;

            fn data_type() -> DataType {
                $data_type
            }

            fn column(array: &ArrayRef) -> FunctionResult<$array> {
                downcast(array)
            }

            #[inline]
            fn read(column: &$array, row: usize) -> FunctionResult<Option<Self::Item<'_>>> {
                if column.is_null(row) {
                    return Ok(None);
                }
                let $value = column.value(row);
                Ok(Some($read))
            }
        }
    )*};
}

arguments! {
    bool as bool: BooleanArray, DataType::Boolean, |value| value;
    i8 as i8: PrimitiveArray<Int8Type>, DataType::Int8, |value| value;
    i16 as i16: PrimitiveArray<Int16Type>, DataType::Int16, |value| value;
    i32 as i32: PrimitiveArray<Int32Type>, DataType::Int32, |value| value;
    i64 as i64: PrimitiveArray<Int64Type>, DataType::Int64, |value| value;
    f32 as f32: PrimitiveArray<Float32Type>, DataType::Float32, |value| value;
    f64 as f64: PrimitiveArray<Float64Type>, DataType::Float64, |value| value;
    &'static str as &'a str: StringArray, DataType::Utf8, |value| value;
    String as String: StringArray, DataType::Utf8, |value| value.to_owned();
    &'static [u8] as &'a [u8]: BinaryArray, DataType::Binary, |value| value;
    Vec<u8> as Vec<u8>: BinaryArray, DataType::Binary, |value| value.to_vec();
    NaiveDate as NaiveDate: PrimitiveArray<Date32Type>, DataType::Date32,
        |days| in_range(date32_to_datetime(days), days, "days")?.date();
    NaiveDateTime as NaiveDateTime: PrimitiveArray<TimestampMicrosecondType>,
        DataType::Timestamp(TimeUnit::Microsecond, None), |micros| instant(micros)?.naive_utc();
    DateTime<Utc> as DateTime<Utc>: PrimitiveArray<TimestampMicrosecondType>,
        DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())), |micros| instant(micros)?;
    TimeDelta as TimeDelta: PrimitiveArray<DurationMicrosecondType>,
        DataType::Duration(TimeUnit::Microsecond), |micros| TimeDelta::microseconds(micros);
    {const P: u8, const S: u8} FixedDecimal<P, S> as FixedDecimal<P, S>: PrimitiveArray<Decimal128Type>,
        decimal_type::<P, S>(), |unscaled| FixedDecimal { unscaled };
}

impl<T: UdfArgument> UdfArgument for Option<T> {
    type Item<'a> = Option<T::Item<'a>>;
    type Column = T::Column;

    fn data_type() -> DataType {
        T::data_type()
    }

    fn column(array: &ArrayRef) -> FunctionResult<T::Column> {
        T::column(array)
    }

    #[inline]
    fn read(column: &T::Column, row: usize) -> FunctionResult<Option<Self::Item<'_>>> {
        T::read(column, row).map(Some)
    }
}

impl<T: UdfArgument> UdfArgument for Vec<T> {
    type Item<'a> = Vec<T::Item<'a>>;
    type Column = (ListArray, T::Column);

    fn data_type() -> DataType {
        DataType::new_list(T::data_type(), true)
    }

    fn column(array: &ArrayRef) -> FunctionResult<Self::Column> {
        let lists: ListArray = downcast(array)?;
        let elements = T::column(lists.values())?;
        Ok((lists, elements))
    }

    fn read((lists, elements): &Self::Column, row: usize) -> FunctionResult<Option<Self::Item<'_>>> {
        let element = |index| {
            let null = "an array argument has a null element; take it as a Vec<Option<_>>";
            Ok(T::read(elements, index as usize)?.ok_or(null)?)
        };
        let offsets = lists.value_offsets();
        lists.is_valid(row).then(|| (offsets[row]..offsets[row + 1]).map(element).collect()).transpose()
    }
}
