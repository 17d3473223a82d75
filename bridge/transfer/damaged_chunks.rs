//! Whatever bytes arrive, the decoder gives an error or a valid batch. `SPARKBRIDGE_FUZZ_ROUNDS` makes the run longer.

use std::{env, sync::Arc};

use arrow::datatypes::{DataType, Field, IntervalUnit, Schema, TimeUnit};
use fastrand::Rng;

use super::Decoder;

fn any_field(random: &mut Rng, depth: u32) -> Field {
    let data_type = match random.u32(..if depth == 0 { 12 } else { 15 }) {
        0 => DataType::Null,
        1 => DataType::Boolean,
        2 => DataType::Int8,
        3 => DataType::Int32,
        4 => DataType::Float64,
        5 | 6 => DataType::Utf8,
        7 => DataType::Binary,
        8 => DataType::Decimal128(18, 2),
        9 => DataType::Decimal128(38, 2),
        10 => DataType::Interval(IntervalUnit::MonthDayNano),
        11 => DataType::Timestamp(TimeUnit::Nanosecond, None),
        12 => DataType::List(Arc::new(any_field(random, depth - 1))),
        13 => DataType::Struct((0..random.u32(..3)).map(|_| any_field(random, depth - 1)).collect()),
        _ => {
            let (key, value) = (any_field(random, 0).with_nullable(false), any_field(random, depth - 1));
            return Field::new_map("map", "entries", key, value, false, true);
        }
    };
    Field::new("field", data_type, random.u32(..8) > 0)
}

/// Mostly what a chunk is made of, since noise would fail at its first word.
fn any_word(random: &mut Rng) -> u64 {
    match random.u32(..20) {
        0..6 => 0,
        6..11 => random.u64(..4),
        11..13 => 8 * random.u64(..8),
        13..18 => (8 * random.u64(..8)) << 32 | random.u64(..24),
        18 => random.u64(..),
        _ => u64::from(u32::MAX) << random.u32(..33),
    }
}

fn any_chunk(random: &mut Rng, columns: usize) -> Vec<u8> {
    let section = |random: &mut Rng, longest: u64| {
        let length = random.u64(..longest);
        [length].into_iter().chain((0..length.div_ceil(8)).map(|_| any_word(random))).collect::<Vec<_>>()
    };
    let rows = random.u64(..4);
    let mut words = vec![rows];
    for _ in 0..columns {
        let mut owed = 1;
        while owed > 0 {
            let encoding = random.usize(..8).saturating_sub(3);
            words.push(encoding as u64);
            words.extend((0..[0, 2, 3, 4, 2][encoding]).flat_map(|_| section(random, 33)));
            // A nested column's children follow it.
            owed += if encoding == 4 { random.u32(1..3) } else { 0 };
            owed -= 1;
        }
    }
    words.extend((0..rows).flat_map(|_| section(random, 160)));
    let damaged = random.usize(..words.len() * 3);
    words.iter_mut().skip(damaged).take(1).for_each(|word| *word = any_word(random));
    let mut bytes: Vec<_> = words.into_iter().flat_map(u64::to_le_bytes).collect();
    bytes.truncate(random.usize(..=bytes.len() * 8));
    bytes
}

#[test]
fn any_chunk_is_an_error_or_a_valid_batch() {
    let rounds = env::var("SPARKBRIDGE_FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
    let (mut random, mut decoded) = (Rng::with_seed(11), 0);
    for _ in 0..rounds {
        let fields: Vec<_> = (0..random.usize(1..3)).map(|_| any_field(&mut random, 2)).collect();
        let chunk = any_chunk(&mut random, fields.len());
        if let Ok(batch) = Decoder::new(Arc::new(Schema::new(fields))).decode(&chunk) {
            batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
            decoded += u64::from(batch.num_rows() > 0);
        }
    }
    assert!(decoded > rounds / 20, "only {decoded} chunks got past the first checks");
}
