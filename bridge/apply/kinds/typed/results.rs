//! Builds arrays out of Rust values.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, LargeListArray, StructArray,
    builder::{BooleanBuilder, LargeBinaryBuilder, LargeStringBuilder, PrimitiveBuilder},
    types::*,
};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, Field, Fields, TimeUnit};
use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, TimeZone};

use super::decimal_type;
use crate::{
    apply::{FunctionError, FunctionResult},
    decimal::FixedDecimal,
};

/// A type that a typed function can return. The manual's page on UDFs lists them.
#[diagnostic::on_unimplemented(
    message = "a typed function cannot return `{Self}`",
    note = "return bool, a number, String, Vec<u8>, a chrono type, FixedDecimal, or a tuple, Vec, Option or Result of these"
)]
pub trait UdfResult {
    #[doc(hidden)]
    type Builder;

    #[doc(hidden)]
    fn data_type() -> DataType;

    #[doc(hidden)]
    fn builder(rows: usize) -> Self::Builder;

    #[doc(hidden)]
    fn append(self, builder: &mut Self::Builder) -> FunctionResult<()>;

    #[doc(hidden)]
    fn append_null(builder: &mut Self::Builder);

    #[doc(hidden)]
    fn finish(builder: Self::Builder) -> FunctionResult<ArrayRef>;
}

fn whole_micros(micros: Option<i64>, nanos: i64, value: impl std::fmt::Debug) -> FunctionResult<i64> {
    let unfit = || format!("its result {value:?} is not a whole number of microseconds that fits in 64 bits");
    Ok(micros.filter(|_| nanos % 1000 == 0).ok_or_else(unfit)?)
}

fn micros_of<Zone: TimeZone>(time: DateTime<Zone>) -> FunctionResult<i64> {
    whole_micros(Some(time.timestamp_micros()), time.timestamp_subsec_nanos().into(), time)
}

macro_rules! result {
    ($({$($generics:tt)*})? $type:ty: $builder:ty, $data_type:expr, $new:expr, |$value:ident| $stored:expr) => {
        impl$(<$($generics)*>)? UdfResult for $type {
            type Builder = $builder;

            fn data_type() -> DataType {
                $data_type
            }

            fn builder(rows: usize) -> $builder {
                $new(rows)
            }

            #[inline]
            fn append(self, builder: &mut $builder) -> FunctionResult<()> {
                let $value = self;
                builder.append_value($stored);
                Ok(())
            }

            #[inline]
            fn append_null(builder: &mut $builder) {
                builder.append_null();
            }

            fn finish(mut builder: $builder) -> FunctionResult<ArrayRef> {
                Ok(Arc::new(builder.finish()))
            }
        }
    };
}

macro_rules! primitives {
    ($($({$($generics:tt)*})? $type:ty: $arrow:ty $(= $data_type:expr)?, |$value:ident| $stored:expr;)*) => {$(
        result!(
            $({$($generics)*})? $type: PrimitiveBuilder<$arrow>,
            primitives!(@first $($data_type,)? <$arrow>::DATA_TYPE),
            |rows| PrimitiveBuilder::with_capacity(rows).with_data_type(<Self as UdfResult>::data_type()),
            |$value| $stored
        );
    )*};
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

primitives! {
    i8: Int8Type, |value| value;
    i16: Int16Type, |value| value;
    i32: Int32Type, |value| value;
    i64: Int64Type, |value| value;
    u32: Int64Type, |value| value.into();
    usize: Int64Type, |value| value.try_into()?;
    f32: Float32Type, |value| value;
    f64: Float64Type, |value| value;
    NaiveDate: Date32Type, |date| Date32Type::from_naive_date(date);
    NaiveDateTime: TimestampMicrosecondType, |time| micros_of(time.and_utc())?;
    {Zone: TimeZone} DateTime<Zone>: TimestampMicrosecondType =
        DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())), |time| micros_of(time)?;
    TimeDelta: DurationMicrosecondType,
        |span| whole_micros(span.num_microseconds(), span.subsec_nanos().into(), span)?;
    {const P: u8, const S: u8} FixedDecimal<P, S>: Decimal128Type = decimal_type::<P, S>(),
        |decimal| decimal.unscaled;
}

result!(bool: BooleanBuilder, DataType::Boolean, BooleanBuilder::with_capacity, |value| value);

// With 64-bit offsets, since a batch's results may pass 2 GiB together.
macro_rules! bytes {
    ($($type:ty: $builder:ty, $data_type:ident;)*) => {$(
        result!($type: $builder, DataType::$data_type, |rows| <$builder>::with_capacity(rows, 0), |value| value);
    )*};
}

bytes! {
    String: LargeStringBuilder, LargeUtf8;
    &str: LargeStringBuilder, LargeUtf8;
    Vec<u8>: LargeBinaryBuilder, LargeBinary;
    &[u8]: LargeBinaryBuilder, LargeBinary;
}

macro_rules! wrapper {
    ([$($generics:tt)*] $type:ty, |$value:ident, $builder:ident| $append:expr) => {
        impl<$($generics)*> UdfResult for $type {
            type Builder = T::Builder;

            fn data_type() -> DataType {
                T::data_type()
            }

            fn builder(rows: usize) -> T::Builder {
                T::builder(rows)
            }

            #[inline]
            fn append(self, $builder: &mut T::Builder) -> FunctionResult<()> {
                let $value = self;
                $append
            }

            fn append_null(builder: &mut T::Builder) {
                T::append_null(builder);
            }

            fn finish(builder: T::Builder) -> FunctionResult<ArrayRef> {
                T::finish(builder)
            }
        }
    };
}

wrapper!([T: UdfResult] Option<T>, |value, builder| match value {
    Some(value) => value.append(builder),
    None => {
        T::append_null(builder);
        Ok(())
    }
});
wrapper!([T: UdfResult, E: Into<FunctionError>] Result<T, E>, |value, builder| {
    value.map_err(Into::into)?.append(builder)
});

impl<T: UdfResult> UdfResult for Vec<T> {
    /// The lists' lengths and nulls, and their elements.
    type Builder = (Vec<usize>, NullBufferBuilder, T::Builder);

    fn data_type() -> DataType {
        DataType::new_large_list(T::data_type(), true)
    }

    fn builder(rows: usize) -> Self::Builder {
        (Vec::with_capacity(rows), NullBufferBuilder::new(rows), T::builder(rows))
    }

    fn append(self, (lengths, nulls, elements): &mut Self::Builder) -> FunctionResult<()> {
        lengths.push(self.len());
        nulls.append_non_null();
        self.into_iter().try_for_each(|element| element.append(elements))
    }

    fn append_null((lengths, nulls, _): &mut Self::Builder) {
        lengths.push(0);
        nulls.append_null();
    }

    fn finish((lengths, mut nulls, elements): Self::Builder) -> FunctionResult<ArrayRef> {
        let (field, offsets) =
            (Field::new_list_field(T::data_type(), true), OffsetBuffer::from_lengths(lengths));
        Ok(Arc::new(LargeListArray::try_new(field.into(), offsets, T::finish(elements)?, nulls.finish())?))
    }
}

/// Named as Spark names a Scala tuple's.
fn tuple_fields(types: &[DataType]) -> Fields {
    (1..)
        .zip(types)
        .map(|(number, data_type)| Field::new(format!("_{number}"), data_type.clone(), true))
        .collect()
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:tt)*] $type:ident $index:tt $($rest:tt)*) => {
        tuples!(@impl $($done)* $type $index);
        tuples!([$($done)* $type $index] $($rest)*);
    };
    (@impl $($type:ident $index:tt)*) => {
        impl<$($type: UdfResult),*> UdfResult for ($($type,)*) {
            type Builder = (NullBufferBuilder, ($($type::Builder,)*));

            fn data_type() -> DataType {
                DataType::Struct(tuple_fields(&[$($type::data_type()),*]))
            }

            fn builder(rows: usize) -> Self::Builder {
                (NullBufferBuilder::new(rows), ($($type::builder(rows),)*))
            }

            fn append(self, (nulls, fields): &mut Self::Builder) -> FunctionResult<()> {
                nulls.append_non_null();
                $(self.$index.append(&mut fields.$index)?;)*
                Ok(())
            }

            fn append_null((nulls, fields): &mut Self::Builder) {
                nulls.append_null();
                $($type::append_null(&mut fields.$index);)*
            }

            fn finish((mut nulls, fields): Self::Builder) -> FunctionResult<ArrayRef> {
                let arrays = vec![$($type::finish(fields.$index)?),*];
                let fields = tuple_fields(&[$($type::data_type()),*]);
                Ok(Arc::new(StructArray::try_new(fields, arrays, nulls.finish())?))
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
