//! The benchmark's scalar function, for PySpark to call.

use sparkbridge::Export;

sparkbridge::export! {
    Export::udf("add_pair", |left: i64, right: i64| left + right),
}
