//! Constants. They cross as typed values, never as SQL text.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, TimeDelta, TimeZone};
use serde_json::{Value as Json, json};

/// A constant, made from a Rust value by `From`. `None` is a null of the type that it would have had.
#[derive(Debug, Clone)]
pub struct Literal(pub(super) Json);

/// The exact decimal `unscaled × 10^-scale`, of at most 38 digits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Decimal {
    /// The digits, without the point.
    pub unscaled: i128,
    /// How many of them follow the point.
    pub scale: u8,
}

impl Literal {
    /// A null with no type.
    pub const NULL: Literal = Literal(Json::Null);

    /// A time that Spark can hold only if it is a whole number of microseconds.
    fn micros(kind: &str, micros: Option<i64>, nanos: i64) -> Literal {
        Literal(match micros {
            Some(micros) if nanos % 1000 == 0 => json!([kind, micros]),
            _ => json!([
                "refused",
                format!("a {kind} constant must be a whole number of microseconds that fits in 64 bits")
            ]),
        })
    }
}

macro_rules! literals {
    ($($kind:literal: $($type:ty),* => |$value:ident| $json:expr;)*) => {$($(
        impl From<$type> for Literal {
            fn from($value: $type) -> Literal {
                Literal(json!([$kind, $json]))
            }
        }

        impl From<Option<$type>> for Literal {
            fn from(value: Option<$type>) -> Literal {
                value.map_or_else(|| Literal(json!([$kind, null])), Literal::from)
            }
        }
    )*)*};
}

const DAYS_BEFORE_1970: i32 = 719_163;

literals! {
    "boolean": bool => |value| value;
    "byte": i8 => |value| value;
    "short": i16, u8 => |value| value;
    "integer": i32, u16 => |value| value;
    "long": i64, u32 => |value| value;
    "decimal": u64 => |value| value.to_string();
    "decimal": Decimal => |value| format!("{}E-{}", value.unscaled, value.scale);
    "float": f32 => |value| value.to_bits() as i32;
    "double": f64 => |value| value.to_bits() as i64;
    "string": &str, String, &String => |value| value;
    "binary": &[u8], Vec<u8> => |value| value.iter().copied().map(char::from).collect::<String>();
    "date": NaiveDate => |value| value.num_days_from_ce() - DAYS_BEFORE_1970;
}

impl<Zone: TimeZone> From<DateTime<Zone>> for Literal {
    fn from(time: DateTime<Zone>) -> Literal {
        Literal::micros("timestamp", Some(time.timestamp_micros()), time.timestamp_subsec_nanos().into())
    }
}

impl From<NaiveDateTime> for Literal {
    fn from(time: NaiveDateTime) -> Literal {
        Literal::micros(
            "timestamp_ntz",
            Some(time.and_utc().timestamp_micros()),
            time.and_utc().timestamp_subsec_nanos().into(),
        )
    }
}

impl From<TimeDelta> for Literal {
    fn from(span: TimeDelta) -> Literal {
        Literal::micros("day_time", span.num_microseconds(), span.subsec_nanos().into())
    }
}

macro_rules! optional_times {
    ($($kind:literal: $type:ty $(where $zone:ident)?;)*) => {$(
        impl$(<$zone: TimeZone>)? From<Option<$type>> for Literal {
            fn from(value: Option<$type>) -> Literal {
                value.map_or_else(|| Literal(json!([$kind, null])), Literal::from)
            }
        }
    )*};
}

optional_times! {
    "timestamp": DateTime<Zone> where Zone;
    "timestamp_ntz": NaiveDateTime;
    "day_time": TimeDelta;
}
