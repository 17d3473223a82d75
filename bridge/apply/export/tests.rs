//! Both sides of the C interface in one process, so that a memory checker sees every hand-over.

use std::{cell::RefCell, ffi::CString, iter, rc::Rc, sync::Arc};

use arrow::{
    array::{ArrayRef, AsArray, Int64Array, ListArray, RecordBatch, StringArray},
    datatypes::{Int64Type, Schema},
    ffi::FFI_ArrowSchema,
};

use super::{
    Export,
    interface::{self, Bytes, Call, Interface, Stream},
    serve::Exports,
};
use crate::{
    apply::{Counter, FunctionResult},
    error::{Error, Result},
};

struct Sample;

impl Exports for Sample {
    fn exports() -> Vec<Export> {
        vec![
            Export::map_batches_with("count", "n long", |rows: &Counter, batch| {
                rows.add(batch.num_rows() as i64);
                Ok(batch)
            }),
            Export::map_batches("panic", "n long", |_| -> FunctionResult { panic!("a NUL: \0") }),
        ]
    }
}

struct Clashing;

impl Exports for Clashing {
    fn exports() -> Vec<Export> {
        ["same", "SAME"].map(|name| Export::udf(name, |value: i64| value)).into()
    }
}

thread_local! {
    static COUNTS: RefCell<Vec<(Vec<u8>, i64)>> = RefCell::default();
}

extern "C" fn count(counter: Bytes, amount: i64) {
    COUNTS.with_borrow_mut(|counts| counts.push((counter.get().to_vec(), amount)));
}

/// Sliced, so that every buffer has an offset.
fn batch() -> RecordBatch {
    let lists = [Some(vec![Some(1)]), Some(vec![Some(2), None]), None, Some(vec![])];
    let columns: [(_, ArrayRef); 3] = [
        ("n", Arc::new(Int64Array::from(vec![Some(0), Some(1), None, Some(3)]))),
        ("text", Arc::new(StringArray::from(vec![Some("a"), None, Some("é"), Some("")]))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
    ];
    RecordBatch::try_from_iter(columns).unwrap().slice(1, 3)
}

/// The stream holds a clone of `alive` until it is released.
fn stream(items: Vec<Result<RecordBatch>>, alive: &Rc<()>) -> Stream {
    let mut items = items.into_iter().zip(iter::repeat(alive.clone()));
    Stream::new(move || items.next().map(|(item, _)| item).transpose())
}

/// All that the call lends is freed before the output is read.
fn start(function: &str, context: &impl serde::Serialize, input: Stream) -> Stream {
    let task =
        serde_json::json!({ "partition": 0, "attempt": 0, "executor": "1", "files": "", "scratch": "" });
    let (context, task) = (rmp_serde::to_vec(context).unwrap(), rmp_serde::to_vec(&task).unwrap());
    let call = Call {
        function: Bytes::new(function),
        context: Bytes::new(&context),
        task: Bytes::new(&task),
        input_schema: &batch().schema().as_ref().try_into().unwrap(),
        count,
    };
    (Interface::of::<Sample>().start)(&call, input)
}

#[test]
fn batches_cross_uncopied_and_outlive_their_streams() {
    let (alive, sent) = (Rc::new(()), batch());
    let mut output = start("count", &"rows", stream(vec![Ok(sent.clone()), Ok(batch().slice(0, 0))], &alive));
    let received: Vec<_> = iter::from_fn(|| output.pull().unwrap()).collect();
    drop(output);
    assert_eq!(Rc::strong_count(&alive), 1);
    assert_eq!(COUNTS.take(), [(b"rows".to_vec(), 3)]);

    let address = |batch: &RecordBatch| batch.column(0).as_primitive::<Int64Type>().values().as_ptr();
    assert_eq!(address(&received[0]), address(&sent));
    drop(sent);
    assert_eq!(received, [batch(), batch().slice(0, 0)]);
}

#[test]
fn failures_cross_as_text_and_release_the_input() {
    let lost = Err(Error::Function("the input was lost".to_owned()));
    for (function, input, reason) in [
        ("panic", Ok(batch()), r"a NUL: \0"),
        ("panic", lost, "the input was lost"),
        ("absent", Ok(batch()), "does not export it"),
        ("count", Ok(batch()), "its context cannot be read back"),
    ] {
        let alive = Rc::new(());
        let error = start(function, &(), stream(vec![input], &alive)).pull().unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
        assert_eq!(Rc::strong_count(&alive), 1, "{reason}");
    }
}

#[test]
fn a_panic_while_a_stream_is_released_stays_on_its_side() {
    struct Explosive(Rc<()>);
    impl Drop for Explosive {
        fn drop(&mut self) {
            panic!("with {} holders", Rc::strong_count(&self.0));
        }
    }
    let alive = Rc::new(());
    let mut held = Some(Explosive(alive.clone()));
    drop(Stream::new(move || Ok(held.take().map(|_| batch()))));
    assert_eq!(Rc::strong_count(&alive), 1);
}

#[test]
fn a_package_describes_its_functions_or_refuses_to() {
    let mut schema = FFI_ArrowSchema::empty();
    assert!((Interface::of::<Sample>().describe)(&mut schema).is_null());
    let described = Schema::try_from(&schema).unwrap();
    assert_eq!(described.fields().iter().map(|field| field.name()).collect::<Vec<_>>(), ["count", "panic"]);
    assert_eq!(described.field(0).metadata()[interface::DDL_KEY], "n long");

    let status = (Interface::of::<Clashing>().describe)(&mut schema);
    // SAFETY: the status comes straight from the call, which leaks it as a `CString`.
    let (refusal, _text) =
        unsafe { (interface::check(status).unwrap_err(), CString::from_raw(status.cast_mut())) };
    assert!(refusal.to_string().contains("two functions called `SAME`"));
}
