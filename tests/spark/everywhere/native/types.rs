//! Values of the less usual types, through each path that they can take.

use super::sorting_session;
use crate::support::*;

/// An `id`, then columns that are null where it is a multiple of 3.
fn unusual(session: &Spark) -> DataFrame {
    let mut values = vec![
        "cast(id as decimal(38, 10))",
        "cast(id as decimal(9, 2))",
        "make_interval(0, int(id), 0, 1)",
        "map(string(id), array(struct(id as n, null as nothing)))",
        "struct(make_ym_interval(int(id)) as months, binary(string(id)) as bytes)",
    ];
    if spark_is_at_least("4.0") {
        values.extend(["parse_json(string(id))", "collate(string(id), 'UTF8_LCASE')"]);
    }
    let columns =
        (0..).zip(values).map(|(index, value)| format!("if(id % 3 = 0, null, {value}) as c{index}"));
    session
        .sql(&format!("select id, {} from range(0, 20, 1, 1)", columns.collect::<Vec<_>>().join(", ")))
        .unwrap()
}

#[test]
fn a_guarded_call_returns_any_type() {
    let expected = one_batch(&unusual(spark()));
    let schema = expected.schema();
    let same = |field: &FieldRef| {
        let arguments = Schema::new(vec![field.clone()]);
        spark().arrow_udf(arguments, Field::clone(field), |batch| Ok(batch.column(0).clone())).unwrap()
    };
    // The nested types reach Spark's operators as rows, and the others as batches.
    for nested in [false, true] {
        let chosen = (1..schema.fields().len()).filter(|index| matches!(index, 4 | 5) == nested);
        let source = expected.project(&[0].into_iter().chain(chosen).collect::<Vec<_>>()).unwrap();
        let call = |field: &FieldRef| functions::when(expr("id % 3 > 0"), same(field).call([field.name()]));
        let called = upload(&source).select(source.schema().fields()[1..].iter().map(call)).unwrap();
        assert_eq!(one_batch(&called).columns(), &source.columns()[1..]);
    }
}

#[test]
fn groups_hold_any_type() {
    for session in [spark().clone(), sorting_session()] {
        let frame = unusual(&session);
        let groups = frame.group_by([expr("id % 4")]);
        let same = groups.gapply(frame.schema().unwrap(), |_, group| Ok(group)).unwrap();
        assert_eq!(one_batch(&same.sort_within_partitions(["id"]).unwrap()), one_batch(&frame));
    }
}
