//! Connecting, stopping and connecting again.

use std::thread;

use sparkbridge::arrow::datatypes::Int64Type;

use crate::harness::*;

pub const CASES: &[Case] = &[
    case("one_jvm_serves_one_session_after_another", reconnect),
    case("stopping_releases_the_warehouse", share_warehouse),
    case("a_stream_and_a_query_share_one_slot", nest_queries),
];

fn reconnect(_: &str) {
    let first = || {
        builder()
            .driver_memory("700m")
            .config("spark.my.secret", "hunter2")
            .config("spark.hadoop.my.key", "old")
    };
    let sessions: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| first().connect().unwrap())).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let old = sessions[0].range(0..2_000_000).unwrap();
    old.create_temp_view("shared").unwrap();
    assert!(sessions.iter().all(|spark| spark.table("shared").is_ok()));
    assert_eq!(count_through_rust(&sessions[0], 4), 4);
    let (kept, job) = (old.collect().unwrap(), sessions[0].job([]).unwrap());
    let mut endless =
        sessions[0].sql("select max(hash(id)) from range(9000000000000)").unwrap().stream().unwrap();

    sessions[3].stop().unwrap();
    sessions[4].stop().unwrap();
    assert!(
        matches!(old.count(), Err(Error::SessionStopped { .. }))
            && matches!(sessions[0].sql("select 1"), Err(Error::SessionStopped { .. }))
    );
    assert!(matches!(endless.next_batch(), Err(Error::SessionStopped { .. })));
    assert_eq!(entries(&path("scratch")), [""; 0]);

    let spark = builder().master("local[1]").connect().unwrap();
    assert!(!sessions[0].is_active() && matches!(old.collect(), Err(Error::SessionStopped { .. })));
    assert!(matches!(
        spark.range(0..1).unwrap().in_job(&job).map_batches("id long", Ok),
        Err(Error::SessionStopped { .. })
    ));
    assert_eq!(
        [spark.conf("spark.my.secret").unwrap(), spark.conf("spark.hadoop.my.key").unwrap()],
        [None, None]
    );
    assert_eq!(java_property(&spark, "spark.my.secret"), "null");
    assert!(spark.table("shared").is_err());
    assert_eq!(count_through_rust(&spark, 9), 9);
    // An old handle cannot stop the new session.
    sessions[0].stop().unwrap();
    assert!(spark.is_active());
    spark.stop().unwrap();

    assert_fails(builder().driver_memory("2g").connect(), &["-Xmx700m", "-Xmx2g"]);
    assert!(
        kept.iter()
            .flat_map(|batch| batch["id"].as_primitive::<Int64Type>().values())
            .copied()
            .eq(0..2_000_000)
    );
}

fn share_warehouse(role: &str) {
    let connect = || builder().warehouse(path("ware house")).connect().unwrap();
    let spark = connect();
    if role == "second" {
        spark.sql("insert into kept values (2)").unwrap();
        return;
    }
    spark.sql("create table kept using parquet as select 40 as n").unwrap();
    spark.stop().unwrap();
    run_again("second");
    assert_eq!(value(&connect(), "select sum(n) from kept"), "42");
    assert_eq!(entries(".".as_ref()), [""; 0]);
}

fn nest_queries(_: &str) {
    let spark = builder().master("local[1]").connect().unwrap();
    let mut rows = 0;
    for (index, batch) in spark
        .sql("select id, repeat('x', 200) from range(0, 2000000, 1, 3)")
        .unwrap()
        .stream()
        .unwrap()
        .enumerate()
    {
        rows += batch.unwrap().num_rows();
        if index % 50 == 0 {
            assert_eq!(spark.range(0..10).unwrap().count().unwrap(), 10);
        }
    }
    assert_eq!(rows, 2_000_000);

    // The first batch does not wait for its partition's end, and dropping the stream frees the slot.
    let mut endless = spark.range(0..i64::MAX).unwrap().stream().unwrap();
    assert!(endless.next_batch().unwrap().is_some());
    drop(endless);
    assert_eq!(spark.range(0..10).unwrap().count().unwrap(), 10);
}
