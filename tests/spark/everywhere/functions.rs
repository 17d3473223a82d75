//! `map_batches` and `dapply`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use sparkbridge::arrow::compute::kernels::numeric::mul;

use crate::support::*;

fn ids() -> DataFrame {
    sql("select * from range(0, 5000, 1, 2)")
}

fn ints(value: i32) -> ArrayRef {
    array(Int32Array::from(vec![value]))
}

fn one_row() -> DataFrame {
    sql("select * from range(0, 1, 1, 1)")
}

#[test]
fn a_function_item_maps_each_batch() {
    fn square(input: RecordBatch) -> FunctionResult {
        Ok(batch([("square", mul(&input["id"], &input["id"])?)]))
    }
    let squares = ids().map_batches("square long", square).unwrap();
    assert!(longs(&squares.collect().unwrap()).into_iter().eq((0..5000).map(|id| id * id)));
    assert_eq!(
        rows(&over(&squares, "select count(*), sum(square) from {} where square % 2 = 1")),
        ["2500|20833332500"]
    );
}

#[test]
fn dapply_sees_whole_partitions_and_its_task() {
    let sizes = sql("select * from range(0, 7500, 1, 3) where id not between 2500 and 4999").dapply(
        "part int, attempt int, batches int, count int",
        |partition| {
            assert_eq!(partition.schema().field(0).name(), "id");
            let (task, sizes) = (
                Task::current()?,
                partition.map(|batch| Ok(batch?.num_rows() as i32)).collect::<FunctionResult<Vec<_>>>()?,
            );
            let columns = [
                ("part", task.partition_id() as i32),
                ("attempt", task.attempt() as i32),
                ("batches", sizes.len() as i32),
                ("count", sizes.iter().sum()),
            ];
            Ok([batch(columns.map(|(name, value)| (name, ints(value))))])
        },
    );
    assert_eq!(rows(&sizes.unwrap()), ["0|0|3|2500", "1|0|0|0", "2|0|3|2500"]);
    assert_fails(Task::current(), &["only in a function"]);
}

#[test]
fn batches_may_be_kept_multiplied_or_dropped() {
    let reversed = ids()
        .dapply("id long", |partition| Ok(partition.collect::<FunctionResult<Vec<_>>>()?.into_iter().rev()));
    let firsts: Vec<_> = reversed
        .unwrap()
        .collect()
        .unwrap()
        .iter()
        .map(|batch| longs(std::slice::from_ref(batch))[0])
        .collect();
    assert_eq!(firsts, [2000, 1000, 0, 4500, 3500, 2500]);

    let generated = one_row().dapply("id long", |_| {
        Ok((0..4).map(|step| batch([("id", array(Int64Array::from_iter_values(0..step * 50_000)))])))
    });
    assert_eq!(rows(&over(&generated.unwrap(), "select count(*), max(id) from {}")), ["300000|149999"]);
    assert_eq!(ids().map_batches("id long", |batch| Ok(batch.slice(0, 0))).unwrap().count().unwrap(), 0);
}

#[test]
fn a_context_travels_with_the_function() {
    type Weights = BTreeMap<String, Option<f64>>;
    let weigh = |weights: &Weights| {
        let frame = one_row().map_batches_with("w double", weights, |weights, _| {
            Ok(batch([("w", array(weights.values().collect::<Float64Array>()))]))
        });
        frame.unwrap()
    };
    let cached = weigh(&[("a".into(), Some(f64::NAN)), ("é".into(), None)].into()).cache().unwrap();
    assert_eq!(rows(&cached), ["NaN", "NULL"]);
    assert_eq!(rows(&weigh(&[("a".into(), Some(2.5))].into())), ["2.5"]);
    cached.unpersist().unwrap();
}

#[test]
fn steps_chain_and_join_with_themselves() {
    let chained = unchanged(&unchanged(&as_rows(&unchanged(&ids()))));
    assert!(longs(&chained.collect().unwrap()).into_iter().eq(0..5000));
    let joined = over(
        &unchanged(&upload(&one_batch(&ids()))),
        "select count(*), sum(a.id - b.id) from {} a join {} b on a.id = b.id + 1",
    );
    assert_eq!(rows(&joined), ["4999|4999"]);
}

#[test]
fn results_are_matched_by_name() {
    let declared = "lo int, hi int not null";
    let swapped = one_row().map_batches(declared, |_| Ok(batch([("HI", ints(9)), ("lo", ints(1))])));
    assert_eq!(rows(&swapped.unwrap()), ["1|9"]);

    let fields_swapped = one_row().map_batches("s struct<lo: int, hi: int>", |_| {
        Ok(batch([("s", array(StructArray::from(batch([("hi", ints(9)), ("lo", ints(1))]))))]))
    });
    assert_eq!(rows(&fields_swapped.unwrap()), ["{lo: 1, hi: 9}"]);

    let expected = "expected: lo Int32, hi Int32 not null";
    let wider = one_row()
        .map_batches(declared, |_| Ok(batch([("lo", ints(1)), ("hi", array(Int64Array::from(vec![9])))])));
    assert_fails(wider.unwrap().collect(), &[expected, "found:    lo Int32, hi Int64"]);
    let extra =
        one_row().map_batches(declared, |_| Ok(batch([("lo", ints(1)), ("hi", ints(9)), ("more", ints(0))])));
    assert_fails(extra.unwrap().collect(), &[expected, "`more` was not declared"]);
    let missing = one_row().map_batches(declared, |_| Ok(batch([("lo", ints(1))])));
    assert_fails(missing.unwrap().collect(), &[expected, "`hi` is missing"]);
    let null = one_row()
        .map_batches(declared, |_| Ok(batch([("lo", ints(1)), ("hi", array(Int32Array::new_null(1)))])));
    assert_fails(null.unwrap().collect(), &[expected, "`hi` has a null"]);
}

#[test]
fn a_function_runs_only_for_an_action_and_once() {
    let calls = tempfile::tempdir().unwrap();
    let frame = ids().dapply_with("id long", &calls.path().to_owned(), |calls: PathBuf, partition| {
        fs::write(calls.join(fastrand::u64(..).to_string()), "")?;
        Ok(partition)
    });
    let frame = frame.unwrap();
    frame.schema().unwrap();
    frame.explain().unwrap();
    assert_eq!(fs::read_dir(&calls).unwrap().count(), 0);
    frame.collect().unwrap();
    assert_eq!(fs::read_dir(&calls).unwrap().count(), 2);
}

#[test]
fn errors_and_panics_say_where_they_happened() {
    let (line, erring) =
        (line!(), one_row().map_batches("id long", |_| Err("é".parse::<i32>().unwrap_err().into())));
    let error = assert_fails(
        erring.unwrap().collect(),
        &["invalid digit", "partition 0", &format!("map_batches at {}:{line}", file!())],
    );
    assert!(matches!(error, Error::Function(_)));

    fn explode(partition: Partition) -> FunctionResult<Partition> {
        assert!(Task::current()?.partition_id() == 0, "boom 😀");
        Ok(partition)
    }
    let location = format!("panicked at {}:{}", file!(), line!() - 3);
    assert_fails(ids().dapply("id long", explode).unwrap().count(), &["boom 😀", "partition 1", &location]);
    assert_eq!(unchanged(&ids()).count().unwrap(), 5000);
}

#[test]
fn an_ignored_input_error_still_fails_the_query() {
    for bad in ["string(raise_error('upstream'))", "cast(X'C328' as string)"] {
        let source =
            sql(&format!("select if(id < 1500, 'fine', {bad}) as upstream from range(0, 2000, 1, 1)"));
        assert_fails(
            source.dapply("upstream string", |partition| Ok(partition.flatten())).unwrap().count(),
            &["upstream"],
        );
    }
}

#[test]
fn printing_changes_no_data() {
    let noisy = one_row().map_batches("id long", |batch| {
        use std::io::Write;
        // A local worker's output joins this test run's, so it prints less.
        let lines = if place() == Place::LocalWorkers { 1 } else { 1 << 17 };
        std::io::stdout().write_all("noise..\n".repeat(lines).as_bytes())?;
        Ok(batch)
    });
    assert_eq!(rows(&noisy.unwrap()), ["0"]);
}

#[test]
fn a_function_cannot_start_spark() {
    let nested = one_row().map_batches("id long", |batch| Ok(Spark::builder().connect().map(|_| batch)?));
    assert_fails(nested.unwrap().collect(), &["cannot use Spark"]);
}
