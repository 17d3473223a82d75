//! Pairs a shape with arrays, or says why they do not fit. No value is looked at.

use arrow::{
    array::{Array, ArrayRef, AsArray, BinaryArray, StringArray},
    buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer},
    compute::cast,
    datatypes::{
        ArrowPrimitiveType, DataType, Decimal128Type, FieldRef, Float32Type, Float64Type, Int64Type,
    },
};

use super::{
    fault::{Fault, children, rust_name, sql_fields, sql_name},
    shape::{Kind, Shape},
    trace::Record,
};

/// An array, ready to be read as one Rust type.
pub(super) struct Source {
    pub field: FieldRef,
    pub rust: &'static str,
    pub nulls: Option<NullBuffer>,
    pub values: Values,
}

pub(super) enum Values {
    Unit,
    Bool(BooleanBuffer),
    Integer(ScalarBuffer<i64>),
    WideInteger(ScalarBuffer<i128>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Text(StringArray),
    Bytes(BinaryArray),
    ByteList(BinaryArray),
    Time(ScalarBuffer<i64>),
    Duration(ScalarBuffer<i64>),
    Decimal(ScalarBuffer<i128>, u8),
    RustDecimal(ScalarBuffer<i128>, u8),
    List(OffsetBuffer<i32>, Box<Source>),
    Map(OffsetBuffer<i32>, Box<[Source; 2]>),
    Tuple(Vec<Source>),
    Struct(Vec<(&'static str, Source)>),
}

pub(super) fn cannot_read(field: &FieldRef, rust: &str) -> String {
    format!("cannot read {} as {}", sql_name(field.data_type()), rust_name(rust))
}

pub(super) fn column(shape: &Shape, field: &FieldRef, array: &ArrayRef) -> Result<Source, Fault> {
    let values = values(shape, field, array).map_err(|fault| fault.within(field.name()))?;
    let nulls = if let Kind::Plain(DataType::Null) = shape.kind { None } else { array.logical_nulls() };
    Ok(Source { field: field.clone(), rust: shape.rust, nulls, values })
}

fn values(shape: &Shape, field: &FieldRef, array: &ArrayRef) -> Result<Values, Fault> {
    use DataType::*;
    let inner = children(field.data_type());
    let digits = |scale: i8| match array.as_primitive_opt::<Decimal128Type>() {
        Some(decimals) => Ok((decimals.values().clone(), scale as u8)),
        None => widened::<Int64Type>(array).map(|longs| (longs.iter().copied().map(i128::from).collect(), 0)),
    };
    Ok(match (&shape.kind, field.data_type()) {
        (Kind::Unsupported(reason), _) => return Err(shape.unsupported(reason)),
        (_, Null) => Values::Unit,
        (Kind::Plain(Boolean), Boolean) => Values::Bool(array.as_boolean().values().clone()),
        (Kind::Integer(_), Int8 | Int16 | Int32 | Int64) => Values::Integer(widened::<Int64Type>(array)?),
        (Kind::Integer(_), Decimal128(_, 0)) => Values::WideInteger(digits(0)?.0),
        (Kind::Plain(Float32), Float32 | Int8 | Int16) => Values::Float(widened::<Float32Type>(array)?),
        (Kind::Plain(Float64), Float64 | Float32 | Int8 | Int16 | Int32) => {
            Values::Double(widened::<Float64Type>(array)?)
        }
        (Kind::Plain(Utf8), Utf8) => Values::Text(array.as_string().clone()),
        (Kind::Plain(Binary), Binary) => Values::Bytes(array.as_binary().clone()),
        (Kind::List(element), Binary) if element.is_byte() => Values::ByteList(array.as_binary().clone()),
        (Kind::Plain(Date32), Date32) | (Kind::Plain(Time64(_)), Time64(_)) => {
            Values::Time(widened::<Int64Type>(array)?)
        }
        (Kind::Plain(Timestamp(_, wanted)), Timestamp(_, zone)) if wanted.is_some() == zone.is_some() => {
            Values::Time(widened::<Int64Type>(array)?)
        }
        (Kind::Plain(Duration(_)), Duration(_)) => Values::Duration(widened::<Int64Type>(array)?),
        (Kind::Decimal(..) | Kind::RustDecimal, found @ (Decimal128(..) | Int8 | Int16 | Int32 | Int64)) => {
            let (digits, scale) = digits(if let Decimal128(_, scale) = found { *scale } else { 0 })?;
            match shape.kind {
                Kind::RustDecimal => Values::RustDecimal(digits, scale),
                _ => Values::Decimal(digits, scale),
            }
        }
        (Kind::List(element), List(_)) => {
            let list = array.as_list::<i32>();
            Values::List(list.offsets().clone(), Box::new(column(element, &inner[0], list.values())?))
        }
        (Kind::Map(entry), Map(..)) => {
            let map = array.as_map();
            let entry =
                [column(&entry[0], &inner[0], map.keys())?, column(&entry[1], &inner[1], map.values())?];
            Values::Map(map.offsets().clone(), Box::new(entry))
        }
        (Kind::Tuple(_) | Kind::Struct(_), Struct(_)) => record(shape, inner, array.as_struct().columns())?,
        _ => {
            return Err(Fault::new(format_args!(
                "{}; cast it, or change the Rust type",
                cannot_read(field, shape.rust)
            )));
        }
    })
}

fn widened<T: ArrowPrimitiveType>(array: &ArrayRef) -> Result<ScalarBuffer<T::Native>, Fault> {
    Ok(cast(array, &T::DATA_TYPE).map_err(Fault::new)?.as_primitive::<T>().values().clone())
}

/// A struct takes columns by name. A tuple or a single value takes all of them, in order.
pub(super) fn record(shape: &Shape, fields: &[FieldRef], arrays: &[ArrayRef]) -> Result<Values, Fault> {
    match &shape.kind {
        Kind::Struct(record) => {
            let bind = |(member, position): (usize, usize)| {
                let member = &record.members[member];
                Ok((member.name, column(&member.shape, &fields[position], &arrays[position])?))
            };
            positions(record, shape, fields)?
                .into_iter()
                .map(bind)
                .collect::<Result<_, _>>()
                .map(Values::Struct)
        }
        Kind::Tuple(parts) if parts.len() == fields.len() => {
            let bind = |(index, part)| column(part, &fields[index], &arrays[index]);
            parts.iter().enumerate().map(bind).collect::<Result<_, _>>().map(Values::Tuple)
        }
        Kind::Tuple(parts) => Err(wrong_count(shape, parts.len(), fields)),
        _ => Err(wrong_count(shape, 1, fields)),
    }
}

pub(super) fn wrong_count(shape: &Shape, wanted: usize, fields: &[FieldRef]) -> Fault {
    if let Kind::Unsupported(reason) = shape.kind {
        return shape.unsupported(reason);
    }
    let (rust, found) = (rust_name(shape.rust), sql_fields(fields));
    Fault::new(format_args!("{rust} needs {wanted} of them, but the columns are: {found}"))
}

/// The field that has one of these names: exactly, or else as Spark matches them, ignoring case.
pub(super) fn find(names: &[&str], fields: &[FieldRef]) -> Result<Option<usize>, Fault> {
    let alike =
        |a: &str, b: &str| a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase));
    for exactly in [true, false] {
        let matches =
            |found: &str| names.iter().any(|name| if exactly { *name == found } else { alike(name, found) });
        let mut found = (0..fields.len()).filter(|index| matches(fields[*index].name()));
        match (found.next(), found.next()) {
            (None, _) => {}
            (only, None) => return Ok(only),
            _ => return Err(Fault::new(format_args!("the name is ambiguous among: {}", sql_fields(fields)))),
        }
    }
    Ok(None)
}

/// Each member that has a column, with that column's position.
fn positions(record: &Record, shape: &Shape, fields: &[FieldRef]) -> Result<Vec<(usize, usize)>, Fault> {
    let (mut pairs, mut used) = (Vec::new(), vec![false; fields.len()]);
    for (index, member) in record.members.iter().enumerate() {
        let refuse = |reason: &str| Fault::new(reason).within(member.name);
        match find(member.names, fields).map_err(|fault| fault.within(member.name))? {
            Some(position) if std::mem::replace(&mut used[position], true) => {
                return Err(refuse("the name is ambiguous: two fields match one column"));
            }
            Some(position) => pairs.push((index, position)),
            // serde would quietly make a misspelt `Option` field `None`. It refuses the others itself.
            None if record.has_default(index).unwrap_or(!member.shape.optional) => {}
            None => {
                let (rust, wanted) = (rust_name(shape.rust), rust_name(member.shape.rust));
                let found = sql_fields(fields);
                return Err(refuse(&format!("{rust} needs it as {wanted}, but the columns are: {found}")));
            }
        }
    }
    match used.iter().position(|used| !used) {
        Some(extra) if record.denies_unknown_fields() => {
            let reason = format!("{} has no such field, and denies unknown ones", rust_name(shape.rust));
            Err(Fault::new(reason).within(fields[extra].name()))
        }
        _ => Ok(pairs),
    }
}
