//! Constants. They cross as typed values, never as SQL text.

use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, TimeZone, Timelike};
use serde_json::{Value as Json, json};

pub use crate::typed::Decimal;
use crate::typed::{FixedDecimal, epoch_days};

/// A constant, made from a Rust value by `From`. `None` is a null of the type that it would have had.
#[derive(Debug, Clone)]
pub struct Literal(pub(super) Json);

impl Literal {
    /// A null with no type.
    pub const NULL: Literal = Literal(Json::Null);

    /// `value` is null for a time that Spark cannot hold.
    fn new(kind: &str, value: Json) -> Literal {
        if value.is_null() {
            let reason =
                format!("a {kind} constant must be a whole number of microseconds that fits in 64 bits");
            return Literal(json!(["refused", reason]));
        }
        Literal(json!([kind, value]))
    }
}

fn whole_micros(micros: Option<i64>, nanos: impl Into<i64>) -> Option<i64> {
    micros.filter(|_| nanos.into() % 1000 == 0)
}

macro_rules! literals {
    ($($kind:literal: $($type:ty $(where [$($generics:tt)*])?),* => |$value:ident| $json:expr;)*) => {$($(
        impl$(<$($generics)*>)? From<$type> for Literal {
            fn from($value: $type) -> Literal {
                Literal::new($kind, json!($json))
            }
        }

        impl$(<$($generics)*>)? From<Option<$type>> for Literal {
            fn from(value: Option<$type>) -> Literal {
                value.map_or_else(|| Literal(json!([$kind, null])), Literal::from)
            }
        }
    )*)*};
}

literals! {
    "boolean": bool => |value| value;
    "byte": i8 => |value| value;
    "short": i16, u8 => |value| value;
    "integer": i32, u16 => |value| value;
    "long": i64, u32 => |value| value;
    "decimal": u64 => |value| value.to_string();
    "decimal": Decimal => |value| format!("{}E-{}", value.unscaled, value.scale);
    "decimal": FixedDecimal<P, S> where [const P: u8, const S: u8] => |value| format!("{}E-{S}", value.unscaled);
    "float": f32 => |value| value.to_bits() as i32;
    "double": f64 => |value| value.to_bits() as i64;
    "string": &str, String, &String => |value| value;
    "binary": &[u8], Vec<u8> => |value| value.iter().copied().map(char::from).collect::<String>();
    "date": NaiveDate => |value| epoch_days(value);
    "timestamp": DateTime<Zone> where [Zone: TimeZone] =>
        |time| whole_micros(Some(time.timestamp_micros()), time.timestamp_subsec_nanos());
    "timestamp_ntz": NaiveDateTime => |time| whole_micros(Some(time.and_utc().timestamp_micros()), time.nanosecond());
    "day_time": TimeDelta => |span| whole_micros(span.num_microseconds(), span.subsec_nanos());
}
