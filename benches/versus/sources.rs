//! The views that queries read. Spark derives their files from TPC-H `lineitem`, once.

use std::{fs, path::Path};

use crate::Result;

const QUARTER: &str = "parquet.`lineitem` where l_orderkey % 4 = 0";
const COLUMNS: &str = "l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int, \
    l_quantity decimal(15,2), l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2), \
    l_returnflag string, l_linestatus string, l_shipdate date, l_commitdate date, l_receiptdate date, \
    l_shipinstruct string, l_shipmode string, l_comment string";

/// Each source's name, how it is stored, and its rows.
fn recipes() -> Vec<(&'static str, &'static str, String)> {
    let sparse =
        ["l_orderkey", "l_partkey", "l_linenumber", "l_quantity", "l_shipdate", "l_shipmode", "l_comment"]
            .map(|name| {
                format!("if(pmod(hash(l_orderkey, l_partkey, '{name}'), 10) = 0, {name}, null) as {name}")
            });
    let decimals = ["l_orderkey", "l_partkey", "l_extendedprice"]
        .map(|name| format!("cast({name} * 1234567890123.4567891 as decimal(38,10)) as {name}"));
    let thousand: Vec<_> = (0..1000)
        .map(|index| {
            format!("{}(hash(id, {index}) % 100000) as c{index}", ["bigint", "int", "string"][index % 3])
        })
        .collect();
    let nested = "sequence(l_partkey, l_partkey + l_linenumber) as numbers, \
                  named_struct('day', l_shipdate, 'mode', l_shipmode) as shipping, \
                  map(l_returnflag, l_suppkey, l_shipmode, l_orderkey) as tags";
    let long_text = "concat_ws(' ', transform(sequence(1, 60), n -> sha2(string(id * 60 + n), 256))) as text";
    let text =
        "using csv options (sep '\\u0001', ignoreLeadingWhiteSpace false, ignoreTrailingWhiteSpace false)";
    let tenth = "select * from parquet.`lineitem` where l_orderkey % 10 = 0";
    let parquet = "using parquet";
    vec![
        ("quarter", parquet, format!("select * from {QUARTER}")),
        ("sparse", parquet, format!("select {} from parquet.`lineitem`", sparse.join(", "))),
        ("long_text", parquet, format!("select id, {long_text} from range(0, 80000, 1, 4)")),
        ("decimals", parquet, format!("select {} from {QUARTER}", decimals.join(", "))),
        ("nested", parquet, format!("select {nested} from {QUARTER}")),
        ("thousand", parquet, format!("select {} from range(0, 20000, 1, 2)", thousand.join(", "))),
        ("one_row", parquet, "select * from parquet.`lineitem` limit 1".to_owned()),
        ("in_orc", "using orc", format!("select * from {QUARTER}")),
        ("in_csv", "using csv", tenth.to_owned()),
        ("in_hive", text, tenth.to_owned()),
        ("comments", "using text", format!("select /*+ coalesce(2) */ l_comment from {QUARTER}")),
    ]
}

/// Writes what is missing under `root`, which is where `run` runs statements.
pub fn generate(root: &Path, mut run: impl FnMut(&str) -> Result<()>) -> Result<()> {
    for (name, storage, query) in recipes() {
        if !root.join(name).join("_SUCCESS").exists() {
            let query = query.replace("`lineitem`", &format!("`{}`", root.join("lineitem").display()));
            run(&format!("insert overwrite directory '{}' {storage} {query}", root.join(name).display()))?;
        }
    }
    fs::create_dir_all(root.join("tenfold"))?;
    for file in fs::read_dir(root.join("lineitem"))? {
        let file = file?;
        for copy in 0..10 {
            let link = root.join(format!("tenfold/{copy}-{}", file.file_name().display()));
            if !link.exists() {
                fs::hard_link(file.path(), link)?;
            }
        }
    }
    Ok(())
}

/// The statements that define the source which `request` reads, if it reads one.
pub fn definitions(root: &Path, request: &str) -> Vec<String> {
    let name = request.split_once("from ").and_then(|(_, rest)| rest.split([' ', '(']).next());
    let path = |name| format!("'{}'", root.join(name).display());
    match name {
        None | Some("range") => Vec::new(),
        Some("in_hive") => vec![format!(
            "create external table if not exists in_hive ({COLUMNS}) stored as textfile location {}",
            path("in_hive")
        )],
        Some("cached") => vec![
            format!("create temp view cached using parquet options (path {})", path("quarter")),
            "cache table cached".to_owned(),
        ],
        Some(name) => {
            let columns = if name == "in_csv" { format!("({COLUMNS})") } else { String::new() };
            let format = name.strip_prefix("in_").unwrap_or("parquet");
            vec![format!("create temp view {name} {columns} using {format} options (path {})", path(name))]
        }
    }
}
