//! Rust steps and uploads are ordinary plan nodes.

use crate::support::*;

#[test]
fn a_step_takes_and_gives_batches_inside_an_adaptive_plan() {
    let directory = tempfile::tempdir().unwrap();
    sql("select id, id % 3 as key, 'unused' as note from range(90)")
        .write()
        .mode(SaveMode::Overwrite)
        .parquet(&directory)
        .unwrap();
    let narrow = over(&spark().read().parquet(&directory).unwrap(), "select id, key from {}");
    let totals =
        over(&unchanged(&narrow), "select key, sum(id) from {} where id > 2 group by key order by key");
    assert_eq!(rows(&totals), ["0|1305", "1|1334", "2|1363"]);

    let plan = totals.explain().unwrap();
    let lines: Vec<_> = plan.lines().collect();
    let step = lines
        .iter()
        .position(|line| line.contains("RustStep map_batches at tests/spark/support.rs"))
        .unwrap();
    assert!(
        plan.contains("isFinalPlan=true")
            && lines[step - 1].contains("ColumnarToRow")
            && lines[step + 1].contains("FileScan"),
        "{plan}"
    );
    assert!(!plan.contains("note"), "{plan}");
    assert!(!unchanged(&spark().range(0..9).unwrap()).explain().unwrap().contains("RowToColumnar"));
}

#[test]
fn a_step_gets_all_its_columns_whatever_is_used_later() {
    let step =
        sql("select id a, id + 1 b, id + 1 c from range(3)").map_batches("a long, names string", |input| {
            let names = input.schema().fields().iter().map(|field| field.name().as_str()).collect::<String>();
            Ok(batch([
                ("a", input["c"].clone()),
                ("names", array(StringArray::from(vec![names; input.num_rows()]))),
            ]))
        });
    assert_eq!(rows(&over(&step.unwrap(), "select names from {} where a = 3")), ["abc"]);
}

#[test]
fn an_upload_is_pruned_and_small_enough_to_broadcast() {
    let small = upload(&one_batch(&sql("select id, 'x' as unused, id * 2 as doubled from range(5)")));
    let joined = over(&small, "select doubled from range(100000000) r join {} s on r.id = s.id");
    let plan = joined.explain().unwrap();
    assert!(plan.contains("BroadcastHashJoin") && !plan.contains("unused"), "{plan}");
    assert_eq!(rows(&over(&small, "select doubled, id, id as again from {} limit 1 offset 2")), ["4|2|2"]);
}

#[test]
fn show_and_commands() {
    assert_eq!(
        sql("select 'abcdefgh' as s").show_string(1, Some(5)).unwrap(),
        "+-----+\n|    s|\n+-----+\n|ab...|\n+-----+\n"
    );
    let description = sql("describe query select 1 as one");
    assert_eq!(rows(&description), ["one|int|NULL"]);
    assert_eq!(rows(&unchanged(&description)), ["one|int|NULL"]);
    assert!(description.explain_as("extended").unwrap().contains("== Optimized Logical Plan =="));
}
