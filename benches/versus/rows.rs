//! The benchmark's tables. A request is the name of some work and then, for most, a query.

use crate::side::Kind::{self, *};

pub const LOCAL: &str = "local[2]";
const CLUSTER: &str = "local-cluster[2,1,3072]";
pub const START: &str = "start";

#[derive(Clone)]
pub struct Row {
    pub title: &'static str,
    pub request: String,
    pub master: &'static str,
    pub peers: &'static [Kind],
    pub ours: Kind,
    /// Like work that stays inside the JVM.
    pub floor: Option<String>,
    pub target: Option<f64>,
    pub warm_ups: usize,
    pub runs: usize,
}

fn row(title: &'static str, work: &str, query: &str) -> Row {
    Row {
        title,
        request: format!("{work} {query}"),
        master: LOCAL,
        peers: &[Default, Tuned],
        ours: Library,
        floor: None,
        target: None,
        warm_ups: 3,
        runs: 3,
    }
}

impl Row {
    fn target(self, ratio: f64) -> Row {
        Row { target: Some(ratio), ..self }
    }

    fn rounds(self, warm_ups: usize, runs: usize) -> Row {
        Row { warm_ups, runs, ..self }
    }

    fn floor(self, work: &str) -> Row {
        let query = self.request.split_once(' ').unwrap_or_default().1;
        Row { floor: Some(format!("{work} {query}")), ..self }
    }

    fn with(self, peers: &'static [Kind], ours: Kind) -> Row {
        Row { peers, ours, ..self }
    }

    fn on_cluster(self) -> Row {
        Row { master: CLUSTER, ..self.with(&[Tuned], Library) }
    }
}

const EVERYTHING: &str = "from lineitem";
const INTEGERS: &str = "select l_orderkey, l_partkey, l_suppkey, l_linenumber from lineitem";
const PAIRS: &str = "select l_orderkey as a, l_partkey as b from lineitem";
const ITEMS: &str = "select l_orderkey, l_linenumber, l_quantity, l_shipdate, l_comment from lineitem \
                     where l_orderkey <= 1000000";
const ONE_LINER: &str = "select sum(id) as total from range(1000)";

pub fn core() -> Vec<Row> {
    let grouped =
        |title, key| row(title, "gapply", &format!("select {key} as key, l_orderkey from lineitem"));
    let strings = "select l_orderkey, l_partkey, l_suppkey, l_comment from lineitem";
    vec![
        row("process start to first result", START, "").target(2.5).rounds(1, 5),
        row("collect 4 integer columns", "collect", INTEGERS).target(4.0).rounds(30, 15),
        row("collect all 16 columns", "collect", EVERYTHING).target(5.0),
        row("create from 330 MB of Arrow, then aggregate", "create_and_sum", strings).target(5.0),
        row("map 4 integer columns, then sum", "add_columns", INTEGERS).target(4.0).rounds(8, 7),
        row("map 16 columns unchanged into the `noop` sink", "map", EVERYTHING).target(4.0),
        row("collect 1M rows as structs", "collect_rows", ITEMS).target(10.0),
        row("scalar UDF, then sum", "udf", PAIRS).floor("scala_udf").target(4.0).rounds(12, 9),
        grouped("gapply, 200,000 groups", "l_partkey").target(6.0).rounds(1, 3),
        grouped("gapply, 10,000 groups", "l_suppkey").target(2.0),
        row("`flat_map` and `reduce_by_key` on 1.5M lines", "words", "").target(10.0).rounds(6, 5),
        row("10,000 JVM calls", "jvm_calls", "").target(10.0).rounds(5, 7),
        row("create, map and collect 100 rows", "small_trip", "").target(2.0).rounds(100, 101),
        row("build 200 column expressions", "expressions", "").target(50.0).rounds(8, 7),
        row("build and select 200 column expressions", "selection", "").target(2.0).rounds(8, 7),
        row("`select 1`, warm", "sql", "select 1").target(1.0).rounds(100, 101),
        row("the scalar UDF in Rust, called from stock PySpark", "udf", PAIRS)
            .with(&[Default, Tuned], Jar)
            .target(3.0)
            .rounds(12, 9),
        row("collect 16 columns on `local-cluster[2,1,3072]`", "collect", EVERYTHING)
            .on_cluster()
            .target(2.0),
        row("map 16 columns on that cluster", "map", EVERYTHING).on_cluster().target(3.0),
        row("a one-line query by the command, cold", "print", ONE_LINER)
            .with(&[SparkSql], ColdCommand)
            .target(2.5)
            .rounds(1, 5),
        row("a one-line query by the command, in a warm session", "print", ONE_LINER)
            .with(&[SparkSql], WarmCommand)
            .target(20.0)
            .rounds(1, 3),
    ]
}

pub fn wide() -> Vec<Row> {
    let fetch =
        |title, work, query| row(title, work, query).with(&[Default, Tuned, Connect], Library).floor("drain");
    let collect = |title, query| fetch(title, "collect", query);
    let map = |title, query| row(title, "map", query).floor("drain");
    let create = |title, query| row(title, "create", query);
    let export = |title, format: &str| {
        row(title, &format!("export_{format}"), "from quarter").with(&[Default, Tuned], WarmCommand)
    };
    let join = "select a.l_orderkey, a.l_comment, b.l_shipdate, b.l_quantity from quarter a \
                join quarter b on a.l_orderkey = b.l_orderkey and b.l_linenumber = 1";
    let aggregate =
        "select l_orderkey, count(*), sum(l_linenumber), max(l_shipdate) from lineitem group by 1";
    let report = "select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice * (1 - l_discount)), \
                  count(*) from quarter where l_shipdate <= '1998-09-02' group by 1, 2 order by 1, 2";
    let tiny = "from range(0, 200000, 1, 2000)";
    let skewed = "select if(l_orderkey % 10 < 9, 0, l_suppkey) as key, l_orderkey from lineitem";
    vec![
        collect("collect 16 flat columns", "from quarter").rounds(4, 3),
        collect("collect 90% nulls", "from sparse"),
        collect("collect 4 KB strings", "from long_text"),
        collect("collect decimal(38)", "from decimals"),
        collect("collect nested columns", "from nested"),
        collect("collect 1,000 columns", "from thousand"),
        collect("collect a filter", "select * from quarter where l_discount > 0.01"),
        collect("collect a join", join),
        collect("collect an aggregate", aggregate),
        collect("collect CSV", "from in_csv"),
        collect("collect ORC", "from in_orc"),
        collect("collect Hive text", "from in_hive"),
        collect("collect a cached table", "from cached"),
        collect("collect one row", "from one_row").rounds(150, 41),
        collect("collect 60M rows", "select l_orderkey, l_suppkey from tenfold").rounds(1, 3),
        collect("collect 2,000 tiny partitions", tiny).rounds(6, 5),
        fetch("stream 16 flat columns", "stream", "from quarter"),
        fetch("stream 2,000 tiny partitions", "stream", tiny),
        fetch("collect, async", "collect_async", "from quarter"),
        fetch("stream, async", "stream_async", "from quarter"),
        row("stream 1M rows as structs", "stream_rows", ITEMS).floor("drain").rounds(1, 3),
        row("create from 1M structs", "create_rows", ITEMS).rounds(1, 3),
        create("create from 4 KB strings", "from long_text"),
        create("create from decimal(38)", "from decimals"),
        create("create from nested columns", "from nested"),
        create("create from 1,000 columns", "from thousand"),
        map("map 90% nulls", "from sparse"),
        map("map 4 KB strings", "from long_text"),
        map("map decimal(38)", "from decimals"),
        map("map nested columns", "from nested"),
        map("map 1,000 columns", "from thousand"),
        map("map a join", join),
        map("map 500 tiny partitions", "from range(0, 50000, 1, 500)"),
        row("gapply, 90% of rows in one group", "gapply", skewed).floor("shuffle"),
        row("scalar UDF after a filter", "udf", &format!("{PAIRS} where l_suppkey > 100"))
            .floor("scala_udf")
            .rounds(6, 5),
        row("string UDF, then sum", "text_udf", "select l_comment from lineitem").floor("scala_text_udf"),
        row("plain SQL: a report", "sql", report).target(1.0).rounds(6, 9),
        export("the command: CSV", "csv"),
        export("the command: JSON lines", "jsonl"),
        export("the command: Arrow", "arrow"),
        export("the command: Parquet", "parquet"),
        row("the command: a table of 100,000 rows", "export_txt", "select * from quarter limit 100000")
            .with(&[Default, Tuned], WarmCommand),
    ]
}
