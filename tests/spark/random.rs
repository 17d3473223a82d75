//! Random schemas and data, in the Arrow types that Spark gives back.

use std::sync::Arc;

use fastrand::Rng;
use sparkbridge::arrow::buffer::{NullBuffer, OffsetBuffer};

use crate::support::*;

pub struct Random {
    rng: Rng,
    /// Keeps to what Parquet and ORC both store and give back unchanged.
    for_files: bool,
}

impl Random {
    pub fn new(seed: u64, for_files: bool) -> Random {
        Random { rng: Rng::with_seed(seed), for_files }
    }

    /// A slice of a larger batch, so that no buffer starts at its first byte or bit.
    pub fn batch(&mut self) -> RecordBatch {
        let fields: Vec<_> =
            (0..self.rng.usize(1..9)).map(|index| self.field(&format!("c{index}"), 3)).collect();
        let (skipped, rows) = (self.rng.usize(0..20), *self.rng.choice(&[1, 7, 64, 300, 2500]).unwrap());
        let columns = fields.iter().map(|field| self.array(field, skipped + rows + 3)).collect();
        RecordBatch::try_new(Arc::new(Schema::new(fields)), columns).unwrap().slice(skipped, rows)
    }

    fn field(&mut self, name: &str, depth: u32) -> Field {
        let data_type = match if depth == 0 { 9 } else { self.rng.u32(0..9) } {
            0 => DataType::List(Arc::new(self.field("item", depth - 1))),
            1 => DataType::Struct(
                (0..self.rng.usize(1..4)).map(|index| self.field(&format!("f{index}"), depth - 1)).collect(),
            ),
            2 => {
                let entries = vec![Field::new("key", DataType::Int32, false), self.field("value", depth - 1)];
                DataType::Map(Arc::new(Field::new("entries", DataType::Struct(entries.into()), false)), false)
            }
            _ => self.flat_type(),
        };
        let nullable = self.for_files || data_type == DataType::Null || self.rng.u32(0..4) > 0;
        Field::new(name, data_type, nullable)
    }

    fn flat_type(&mut self) -> DataType {
        use DataType::*;
        let precision = self.rng.u8(1..=38);
        let decimal = Decimal128(precision, self.rng.u8(0..=precision) as i8);
        let mut types = vec![
            Boolean,
            Int8,
            Int16,
            Int32,
            Int64,
            Float32,
            Float64,
            Utf8,
            Utf8,
            Binary,
            Date32,
            decimal.clone(),
            decimal,
        ];
        types.extend([
            Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Timestamp(TimeUnit::Microsecond, None),
        ]);
        types.extend([Duration(TimeUnit::Microsecond), Interval(IntervalUnit::YearMonth)]);
        if !self.for_files {
            types.extend([Null, Interval(IntervalUnit::MonthDayNano)]);
        }
        self.rng.choice(types).unwrap()
    }

    fn array(&mut self, field: &Field, rows: usize) -> ArrayRef {
        let null_share =
            if field.is_nullable() { *self.rng.choice(&[0.0, 0.2, 0.2, 0.9, 1.0]).unwrap() } else { 0.0 };
        let nulls = Some((0..rows).map(|_| self.rng.f64() >= null_share).collect::<NullBuffer>());
        // Few distinct values make the file formats use dictionaries.
        let (base, distinct) = (self.rng.u64(..u64::MAX / 2), *self.rng.choice(&[3, 1 << 40]).unwrap());
        let seeds: Vec<_> = (0..rows).map(|_| base + self.rng.u64(0..distinct)).collect();
        let each = || seeds.iter().map(|seed| Rng::with_seed(*seed));
        let flat = match field.data_type() {
            DataType::Null => return array(NullArray::new(rows)),
            DataType::List(element) => {
                let offsets = OffsetBuffer::from_lengths(each().map(|mut rng| rng.usize(0..4)));
                let values = self.array(element, offsets[rows] as usize);
                return array(ListArray::new(element.clone(), offsets, values, nulls));
            }
            DataType::Struct(fields) => {
                return array(StructArray::new(
                    fields.clone(),
                    fields.iter().map(|field| self.array(field, rows)).collect(),
                    nulls,
                ));
            }
            DataType::Map(entries, _) => {
                let DataType::Struct(fields) = entries.data_type() else { unreachable!() };
                let offsets = OffsetBuffer::from_lengths(each().map(|mut rng| rng.usize(0..4)));
                let columns = vec![
                    array(Int32Array::from_iter_values(0..offsets[rows])),
                    self.array(&fields[1], offsets[rows] as usize),
                ];
                return array(MapArray::new(
                    entries.clone(),
                    offsets,
                    StructArray::new(fields.clone(), columns, None),
                    nulls,
                    false,
                ));
            }
            flat => self.flat_array(flat, each()),
        };
        make_array(
            flat.into_data()
                .into_builder()
                .data_type(field.data_type().clone())
                .nulls(nulls)
                .build()
                .unwrap(),
        )
    }

    /// An array of the right width; the caller sets its type.
    fn flat_array(&self, data_type: &DataType, each: impl Iterator<Item = Rng>) -> ArrayRef {
        let special = [f64::NAN, f64::INFINITY, f64::MIN_POSITIVE, 0.0];
        let float = |mut rng: Rng| special.get(rng.usize(0..20)).copied().unwrap_or((rng.f64() - 0.5) * 1e9);
        let text = |mut rng: Rng| {
            let ascii = rng.bool();
            (0..rng.usize(0..50))
                .map(|_| if ascii { rng.alphanumeric() } else { rng.char(..) })
                .collect::<String>()
        };
        match data_type {
            DataType::Boolean => array(each.map(|mut rng| Some(rng.bool())).collect::<BooleanArray>()),
            DataType::Int8 => array(Int8Array::from_iter_values(each.map(|mut rng| rng.i8(..)))),
            DataType::Int16 => array(Int16Array::from_iter_values(each.map(|mut rng| rng.i16(..)))),
            DataType::Float32 => array(Float32Array::from_iter_values(each.map(|rng| float(rng) as f32))),
            DataType::Float64 => array(Float64Array::from_iter_values(each.map(float))),
            DataType::Utf8 => array(StringArray::from_iter_values(each.map(text))),
            DataType::Binary => array(BinaryArray::from_iter_values(
                each.map(|mut rng| (0..rng.usize(0..40)).map(|_| rng.u8(..)).collect::<Vec<_>>()),
            )),
            DataType::Decimal128(precision, _) => {
                let below = |mut rng: Rng| {
                    let bound = 10_i128.pow(rng.u32(1..=u32::from(*precision)));
                    rng.i128(1 - bound..bound)
                };
                array(Decimal128Array::from_iter_values(each.map(below)))
            }
            DataType::Interval(IntervalUnit::MonthDayNano) => {
                let interval = |mut rng: Rng| {
                    IntervalMonthDayNano::new(rng.i32(..), rng.i32(..), rng.i64(..) / 1000 * 1000)
                };
                array(IntervalMonthDayNanoArray::from_iter_values(each.map(interval)))
            }
            DataType::Date32 if self.for_files => {
                array(Int32Array::from_iter_values(each.map(|mut rng| rng.i32(-20_000..40_000))))
            }
            DataType::Timestamp(..) if self.for_files => {
                array(Int64Array::from_iter_values(each.map(|mut rng| rng.i64(0..1 << 51))))
            }
            other if other.primitive_width() == Some(4) => {
                array(Int32Array::from_iter_values(each.map(|mut rng| rng.i32(..))))
            }
            _ => array(Int64Array::from_iter_values(each.map(|mut rng| rng.i64(..)))),
        }
    }
}
