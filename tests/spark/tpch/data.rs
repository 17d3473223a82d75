//! The benchmark's tables, at a hundredth of scale 1.

use std::{fmt::Display, fs, path::Path};

use tpchgen::{distribution::Distributions, generators::*, text::TextPool};

use super::Link;
use crate::support::*;

const SCALE: f64 = 0.01;
/// Comments are cut from this text. The standard 300 MiB take minutes to make in a debug build.
const TEXT_BYTES: i32 = 1 << 20;

pub struct Tables {
    pub region: DataFrame,
    pub nation: DataFrame,
    pub part: DataFrame,
    pub supplier: DataFrame,
    pub partsupp: DataFrame,
    pub customer: DataFrame,
    pub orders: DataFrame,
    pub lineitem: DataFrame,
}

impl Tables {
    /// Leaves each table as Parquet in a subdirectory of its name.
    pub fn generate(directory: &Path) -> Tables {
        let words = Distributions::static_default();
        let text = &TextPool::new(TEXT_BYTES, words);
        let save = |name: &str, rows: String, schema: &str| {
            let file = directory.join(name).with_extension("tbl");
            fs::write(&file, rows).unwrap();
            let reader = spark().read().schema(schema.replace("money", "decimal(15, 2)"));
            let rows = reader.option("header", false).option("sep", '|').csv(file).unwrap();
            rows.write().parquet(directory.join(name)).unwrap();
            spark().read().parquet(directory.join(name)).unwrap()
        };
        macro_rules! scaled {
            ($generator:ident) => {
                lines($generator::new_with_distributions_and_text_pool(SCALE, 1, 1, words, text).iter())
            };
        }
        Tables {
            region: save(
                "region",
                lines(RegionGenerator::new_with_distributions_and_text_pool(words, text).iter()),
                "r_regionkey long, r_name string, r_comment string",
            ),
            nation: save(
                "nation",
                lines(NationGenerator::new_with_distributions_and_text_pool(words, text).iter()),
                "n_nationkey long, n_name string, n_regionkey long, n_comment string",
            ),
            part: save(
                "part",
                scaled!(PartGenerator),
                "p_partkey long, p_name string, p_mfgr string, p_brand string, p_type string, p_size int,
                 p_container string, p_retailprice money, p_comment string",
            ),
            supplier: save(
                "supplier",
                scaled!(SupplierGenerator),
                "s_suppkey long, s_name string, s_address string, s_nationkey long, s_phone string,
                 s_acctbal money, s_comment string",
            ),
            partsupp: save(
                "partsupp",
                lines(PartSuppGenerator::new_with_text_pool(SCALE, 1, 1, text).iter()),
                "ps_partkey long, ps_suppkey long, ps_availqty int, ps_supplycost money, ps_comment string",
            ),
            customer: save(
                "customer",
                scaled!(CustomerGenerator),
                "c_custkey long, c_name string, c_address string, c_nationkey long, c_phone string,
                 c_acctbal money, c_mktsegment string, c_comment string",
            ),
            orders: save(
                "orders",
                scaled!(OrderGenerator),
                "o_orderkey long, o_custkey long, o_orderstatus string, o_totalprice money, o_orderdate date,
                 o_orderpriority string, o_clerk string, o_shippriority int, o_comment string",
            ),
            lineitem: save(
                "lineitem",
                scaled!(LineItemGenerator),
                "l_orderkey long, l_partkey long, l_suppkey long, l_linenumber int, l_quantity money,
                 l_extendedprice money, l_discount money, l_tax money, l_returnflag string,
                 l_linestatus string, l_shipdate date, l_commitdate date, l_receiptdate date,
                 l_shipinstruct string, l_shipmode string, l_comment string",
            ),
        }
    }

    pub fn nations_of(&self, region: &str) -> super::Answer {
        self.nation.link(&self.region.filter(col("r_name").eq(region))?, "n_regionkey", "r_regionkey")
    }

    pub fn suppliers_in(&self, nation: &str) -> super::Answer {
        self.supplier.link(&self.nation.filter(col("n_name").eq(nation))?, "s_nationkey", "n_nationkey")
    }
}

/// The generator ends each row with a separator.
fn lines(rows: impl Iterator<Item = impl Display>) -> String {
    rows.map(|row| row.to_string().trim_end_matches('|').to_owned() + "\n").collect()
}
