//! Decimals and dates as Arrow's formatter spells them, several times faster.

use std::iter;

use sparkbridge::chrono::{Datelike, NaiveDate};

pub fn push_decimal(unscaled: i128, scale: usize, out: &mut String) {
    let (mut buffer, magnitude) = (itoa::Buffer::new(), unscaled.unsigned_abs());
    let digits = match u64::try_from(magnitude) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(magnitude),
    };
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((unscaled < 0).then_some('-'));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(iter::repeat_n('0', scale - fraction.len()));
        out.push_str(fraction);
    }
}

/// Writes nothing, and returns false, unless the year has four digits.
pub fn push_ordinary_date(days: i32, out: &mut String) -> bool {
    let Some(date) = NaiveDate::from_epoch_days(days).filter(|date| (1000..=9999).contains(&date.year()))
    else {
        return false;
    };
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(date.year() as u32 * 10_000 + date.month() * 100 + date.day());
    out.extend([&digits[..4], "-", &digits[4..6], "-", &digits[6..]]);
    true
}

#[cfg(test)]
mod tests {
    use sparkbridge::arrow::{
        array::{Date32Array, Decimal128Array},
        util::display::array_value_to_string,
    };

    use super::*;

    #[test]
    fn random_values_are_spelled_as_arrow_spells_them() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let (bound, scale) = (10_i128.pow(random.u32(..=38)), random.i8(0..=38));
            let (unscaled, mut text) = (random.i128(1 - bound..bound), String::new());
            push_decimal(unscaled, scale as usize, &mut text);
            let decimals = Decimal128Array::from(vec![unscaled]).with_precision_and_scale(38, scale).unwrap();
            assert_eq!(text, array_value_to_string(&decimals, 0).unwrap());

            let (days, mut text) = (random.i32(-800_000..3_000_000), String::new());
            let expected = array_value_to_string(&Date32Array::from(vec![days]), 0).unwrap();
            let is_ordinary = expected.starts_with(|first| matches!(first, '1'..='9'));
            assert_eq!(push_ordinary_date(days, &mut text), is_ordinary, "{expected}");
            assert_eq!(text, if is_ordinary { &expected } else { "" });
        }
    }
}
