// A package with a function of each kind. The test puts a `VERSION` in front.

use std::{collections::HashMap, fs, process, sync::Arc};

use sparkbridge::{
    Broadcast, Counter, PerWorker,
    arrow::{array::*, datatypes::*},
    prelude::*,
};

fn one_text(text: String) -> FunctionResult {
    Ok(RecordBatch::try_from_iter([("text", Arc::new(StringArray::from(vec![text])) as ArrayRef)])?)
}

fn whereabouts(_: Partition) -> FunctionResult<[FunctionResult; 1]> {
    let directory = Task::current()?.job_dir()?;
    let model = fs::read_to_string(directory.join("model.bin"))?;
    Ok([one_text(format!("{VERSION}\t{model}\t{}\t{}", process::id(), directory.display()))])
}

fn shape(how: &String, _: RecordBatch) -> FunctionResult {
    let int = |value: Option<i32>| Arc::new(Int32Array::from(vec![value])) as ArrayRef;
    Ok(RecordBatch::try_from_iter(match how.as_str() {
        "swapped" => vec![("hi", int(Some(9))), ("lo", int(Some(1)))],
        "wide" => vec![("lo", Arc::new(Int64Array::from(vec![1])) as ArrayRef), ("hi", int(Some(9)))],
        "extra" => vec![("lo", int(Some(1))), ("hi", int(Some(9))), ("more", int(None))],
        _ => vec![("lo", int(None)), ("hi", int(Some(9)))],
    })?)
}

fn misbehave(how: &String, batch: RecordBatch) -> FunctionResult {
    match how.as_str() {
        "err" => return Err("no\0good".into()),
        "panic" => panic!("out of range"),
        "abort" => process::abort(),
        "overflow" => return misbehave(how, batch).and_then(|batch| misbehave(how, batch)),
        _ => println!("{}", "noise ".repeat(175_000)),
    }
    Ok(batch)
}

type Shared = (Broadcast<HashMap<i64, String>>, PerWorker<String>, Counter);

fn look_up((names, greeting, calls): &Shared, id: i64) -> FunctionResult<Option<String>> {
    calls.add(1);
    let greeting = greeting.get_or_init(|| Ok("hello".to_owned()))?;
    Ok(names.get(&id).map(|name| format!("{greeting} {name}")))
}

const MIXED: &str = "flag boolean, text string, amount decimal(38, 10), list array<string>, \
    pair struct<a: int, b: boolean>, lookup map<string, double>, time timestamp, nothing void";

sparkbridge::export! {
    Export::dapply("whereabouts", "text string", whereabouts),
    Export::map_batches_with(
        "shape",
        Schema::new(vec![Field::new("lo", DataType::Int32, false), Field::new("hi", DataType::Int32, true)]),
        shape,
    ),
    Export::map_batches_with("misbehave", "id long", misbehave),
    Export::map_batches("sliced", MIXED, |batch| Ok(batch.slice(3, 4))),
    Export::dapply("lenient", "id long", |partition| Ok(partition.flatten())),
    Export::udf("plus_version", |id: i64| id + VERSION),
    Export::udf("pid", || i64::from(process::id())).nondeterministic(),
    Export::udf_with("look_up", look_up),
    Export::arrow_udf("too_short", [DataType::Int64], DataType::Int64, |batch| Ok(batch.column(0).slice(0, 1))),
}
