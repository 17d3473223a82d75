//! Finds a type's shape by probing each place in it.

use std::{
    any::type_name,
    mem::{self, Discriminant},
    time::Duration,
};

use arrow::datatypes::{DataType, TimeUnit};
use serde::Deserialize;

use super::{
    fault::{Fault, rust_name},
    probe::{Ask, Question, Request, Stop, ask},
    shape::{FLATTENED, Kind, Shape},
};
use crate::transfer::MAX_DEPTH;

/// Each level may also hold an `Option` and a newtype.
const MAX_STEPS: usize = 3 * MAX_DEPTH;
const DURATION: Kind = Kind::Plain(DataType::Duration(TimeUnit::Microsecond));

/// A struct's fields. It keeps the way back to the struct, for questions that are seldom needed.
pub(super) struct Record {
    pub members: Vec<Member>,
    ask: Ask,
    path: Vec<usize>,
}

pub(super) struct Member {
    pub name: &'static str,
    /// The name and its aliases.
    pub names: &'static [&'static str],
    pub shape: Shape,
}

impl Record {
    /// Whether a member has `#[serde(default)]`. That is unknown if an earlier member refuses made-up values.
    pub fn has_default(&self, member: usize) -> Option<bool> {
        match (self.ask)(&self.path, Question::Prefix(member)).1 {
            Stop::Lacks(lacking) => Some(lacking != member),
            Stop::Finished => Some(true),
            _ => None,
        }
    }

    pub fn denies_unknown_fields(&self) -> bool {
        matches!((self.ask)(&self.path, Question::Fields(&["\0"])).1, Stop::UnknownField)
    }
}

pub(super) fn shape_of<'de, T: Deserialize<'de>>() -> Result<Shape, Fault> {
    Tracer { ask: ask::<T>, path: Vec::new(), enclosing: Vec::new() }.shape()
}

struct Tracer {
    ask: Ask,
    path: Vec<usize>,
    enclosing: Vec<(Discriminant<Request>, &'static str)>,
}

impl Tracer {
    fn shape(&mut self) -> Result<Shape, Fault> {
        let Some((request, rust)) = (self.ask)(&self.path, Question::Describe).0 else {
            let reason = "it follows a tuple's part or a map's key that checks its values; use a struct";
            return Ok(Shape { kind: Kind::Unsupported(reason), optional: false, rust: "this part" });
        };
        let identity = (mem::discriminant(&request), rust);
        if self.enclosing.contains(&identity) {
            return Err(Fault::new(format_args!(
                "Spark has no type for {}: it contains itself",
                rust_name(rust)
            )));
        }
        if self.path.len() > MAX_STEPS {
            return Err(Fault::new(format_args!("its type nests more than {MAX_DEPTH} levels deep")));
        }
        self.enclosing.push(identity);
        let shape = self.expand(request, rust);
        self.enclosing.pop();
        shape
    }

    fn part(&mut self, index: usize) -> Result<Shape, Fault> {
        self.path.push(index);
        let shape = self.shape();
        self.path.pop();
        shape
    }

    fn expand(&mut self, request: Request, rust: &'static str) -> Result<Shape, Fault> {
        let kind = match request {
            Request::Leaf(kind) => kind,
            Request::Newtype => return self.part(0),
            Request::Option => match self.part(0)? {
                Shape { optional: true, .. } | Shape { kind: Kind::Plain(DataType::Null), .. } => {
                    Kind::Unsupported("`None` and a `Some` of nothing would be the same null")
                }
                inner => return Ok(Shape { optional: true, ..inner }),
            },
            Request::List => Kind::List(Box::new(self.part(0)?)),
            Request::Map => match self.part(0)? {
                Shape { kind: Kind::Unsupported(FLATTENED), .. } => Kind::Unsupported(FLATTENED),
                key => Kind::Map(Box::new([key, self.part(1)?])),
            },
            Request::Tuple(1..) if rust.starts_with('[') => Kind::List(Box::new(self.part(0)?)),
            Request::Tuple(2) if rust == type_name::<(i64, i32)>() && self.is_time_delta() => {
                return Ok(Shape { kind: DURATION, optional: false, rust: "TimeDelta" });
            }
            Request::Tuple(length) => {
                Kind::Tuple((0..length).map(|part| self.part(part)).collect::<Result<_, _>>()?)
            }
            Request::Struct(_) if rust == type_name::<Duration>() => DURATION,
            Request::Struct(names) => Kind::Struct(self.record(names)?),
            Request::Enum(names) => {
                let is_unit = |variant| matches!(self.part(variant), Ok(Shape { kind: Kind::Plain(_), .. }));
                match (0..names.len()).all(is_unit) {
                    true => Kind::Plain(DataType::Utf8),
                    false => Kind::Unsupported("only an enum whose variants hold no data is a string"),
                }
            }
        };
        Ok(Shape { kind, optional: false, rust })
    }

    /// chrono reads a `TimeDelta` as a plain pair, and shows itself only by refusing one.
    fn is_time_delta(&self) -> bool {
        matches!((self.ask)(&self.path, Question::Overflow).1, Stop::Other(reason) if reason.contains("TimeDelta"))
    }

    /// serde lists a field's aliases beside its name. Given two of them, it reports that name as a duplicate.
    fn record(&mut self, names: &'static [&'static str]) -> Result<Record, Fault> {
        let (mut members, mut start) = (Vec::new(), 0);
        while let Some(mut name) = names.get(start).copied() {
            let mut end = start + 1;
            while let Some(pair) = names.get(end - 1..=end)
                && let Stop::Duplicate(real) = (self.ask)(&self.path, Question::Fields(pair)).1
            {
                (name, end) = (real, end + 1);
            }
            let shape = self.part(start).map_err(|fault| fault.within(name))?;
            members.push(Member { name, names: &names[start..end], shape });
            start = end;
        }
        Ok(Record { members, ask: self.ask, path: self.path.clone() })
    }
}
