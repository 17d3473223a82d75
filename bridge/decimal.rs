//! Exact decimals of up to 38 digits.

use std::{
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    str::FromStr,
};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, Result};

pub(crate) const MAX_DIGITS: u8 = 38;

/// The exact decimal `unscaled × 10^-scale`, of at most 38 digits. Equality is by value: `1.0 == 1.00`.
///
/// It reads any `DECIMAL` column. In a derived schema it is `DECIMAL(38,18)`; [`FixedDecimal`] chooses
/// another type. Other serde formats see its text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Decimal {
    /// The digits, without the point.
    pub unscaled: i128,
    /// How many of them follow the point.
    pub scale: u8,
}

/// A value of `DECIMAL(PRECISION, SCALE)`, which is its type in a derived schema.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FixedDecimal<const PRECISION: u8, const SCALE: u8> {
    /// The digits, without the point: 1250 is 12.50 at scale 2.
    pub unscaled: i128,
}

impl Decimal {
    /// The digits of the same value as `DECIMAL(precision, scale)`, if that can hold it exactly.
    pub(crate) fn digits_as(self, precision: u8, scale: u8) -> Option<i128> {
        let from = self.trimmed_while(|decimal| decimal.scale > scale);
        let unscaled = match scale.checked_sub(from.scale)? {
            0 => from.unscaled,
            zeros => from.unscaled.checked_mul(10_i128.checked_pow(zeros.into())?)?,
        };
        (unscaled.unsigned_abs() < 10_u128.checked_pow(precision.into())?).then_some(unscaled)
    }

    /// Drops zeros from the end of the fraction.
    pub(crate) fn trimmed_while(mut self, too_long: impl Fn(Decimal) -> bool) -> Decimal {
        while self.scale > 0 && too_long(self) && self.unscaled % 10 == 0 {
            self = Decimal { unscaled: self.unscaled / 10, scale: self.scale - 1 };
        }
        self
    }

    fn normalized(self) -> (i128, u8) {
        let Decimal { unscaled, scale } = self.trimmed_while(|_| true);
        (unscaled, scale)
    }
}

impl<const PRECISION: u8, const SCALE: u8> FixedDecimal<PRECISION, SCALE> {
    /// Naming this fails the build for a type that Spark lacks.
    pub(crate) const VALID: () = assert!(
        0 < PRECISION && PRECISION <= MAX_DIGITS && SCALE <= PRECISION,
        "a decimal's precision must be from 1 to 38, and its scale no larger"
    );
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Decimal) -> bool {
        self.normalized() == other.normalized()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.normalized().hash(state);
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, digits) = (if self.unscaled < 0 { "-" } else { "" }, self.unscaled.unsigned_abs());
        let width = usize::from(self.scale);
        match 10_u128.checked_pow(self.scale.into()) {
            Some(1) => write!(f, "{sign}{digits}"),
            Some(one) => write!(f, "{sign}{}.{:0width$}", digits / one, digits % one),
            None => write!(f, "{sign}0.{digits:0width$}"),
        }
    }
}

impl FromStr for Decimal {
    type Err = Error;

    /// Reads digits with an optional sign and point, such as `-12.50`.
    fn from_str(text: &str) -> Result<Decimal> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = whole.bytes().chain(fraction.bytes()).try_fold(0_i128, |number, byte| {
            let has_room = number < 10_i128.pow(u32::from(MAX_DIGITS) - 1);
            (byte.is_ascii_digit() && has_room).then(|| number * 10 + i128::from(byte - b'0'))
        });
        match (digits, u8::try_from(fraction.len())) {
            (Some(digits), Ok(scale)) if whole.len() + fraction.len() > 0 => {
                Ok(Decimal { unscaled: if text.starts_with('-') { -digits } else { digits }, scale })
            }
            _ => Err(Error::InvalidArgument(format!("`{text}` is not a decimal of at most 38 digits"))),
        }
    }
}

impl<const PRECISION: u8, const SCALE: u8> From<FixedDecimal<PRECISION, SCALE>> for Decimal {
    fn from(fixed: FixedDecimal<PRECISION, SCALE>) -> Decimal {
        Decimal { unscaled: fixed.unscaled, scale: SCALE }
    }
}

impl<const PRECISION: u8, const SCALE: u8> TryFrom<Decimal> for FixedDecimal<PRECISION, SCALE> {
    type Error = Error;

    fn try_from(decimal: Decimal) -> Result<Self> {
        let () = Self::VALID;
        let unfit = || Error::InvalidArgument(format!("{decimal} does not fit DECIMAL({PRECISION},{SCALE})"));
        Ok(FixedDecimal { unscaled: decimal.digits_as(PRECISION, SCALE).ok_or_else(unfit)? })
    }
}

impl<const PRECISION: u8, const SCALE: u8> fmt::Display for FixedDecimal<PRECISION, SCALE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Decimal::from(*self).fmt(f)
    }
}

impl<const PRECISION: u8, const SCALE: u8> FromStr for FixedDecimal<PRECISION, SCALE> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<Decimal>()?.try_into()
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<const PRECISION: u8, const SCALE: u8> Serialize for FixedDecimal<PRECISION, SCALE> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Exact(PhantomData))
    }
}

impl<'de, const PRECISION: u8, const SCALE: u8> Deserialize<'de> for FixedDecimal<PRECISION, SCALE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Exact(PhantomData))
    }
}

struct Exact<T>(PhantomData<T>);

impl<'de, T: TryFrom<Decimal, Error: fmt::Display>> de::Visitor<'de> for Exact<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a decimal's text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        T::try_from(text.parse().map_err(E::custom)?).map_err(E::custom)
    }

    /// Columns give the digits and the scale, which saves printing and parsing.
    fn visit_seq<A: de::SeqAccess<'de>>(self, mut parts: A) -> Result<T, A::Error> {
        let mut part = || parts.next_element::<i128>()?.ok_or_else(|| de::Error::invalid_length(0, &self));
        let (unscaled, scale) = (part()?, part()?.try_into().map_err(de::Error::custom)?);
        T::try_from(Decimal { unscaled, scale }).map_err(de::Error::custom)
    }
}
