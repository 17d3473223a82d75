//! Queries 1 to 11.

use sparkbridge::functions::{avg, min, sum, year};

use super::*;

pub const QUERIES: [Query; 11] = [
    pricing_summary,
    cheapest_supplier,
    shipping_priority,
    order_priority,
    local_supplier_volume,
    revenue_change,
    volume_shipping,
    market_share,
    product_profit,
    returned_items,
    important_stock,
];

fn pricing_summary(tables: &Tables) -> Answer {
    let keys = ["l_returnflag", "l_linestatus"];
    tables
        .lineitem
        .filter(col("l_shipdate").le(functions::date_sub(date("1998-12-01"), 90)))?
        .group_by(keys)
        .agg([
            sum("l_quantity").alias("sum_qty"),
            sum("l_extendedprice").alias("sum_base_price"),
            sum(discounted_price()).alias("sum_disc_price"),
            sum(discounted_price() * (1 + col("l_tax"))).alias("sum_charge"),
            avg("l_quantity").alias("avg_qty"),
            avg("l_extendedprice").alias("avg_price"),
            avg("l_discount").alias("avg_disc"),
            row_count().alias("count_order"),
        ])?
        .order_by(keys)
}

fn cheapest_supplier(tables: &Tables) -> Answer {
    tables
        .part
        .filter(col("p_size").eq(15) & col("p_type").ends_with("BRASS"))?
        .link(&tables.partsupp, "p_partkey", "ps_partkey")?
        .link(&tables.supplier, "ps_suppkey", "s_suppkey")?
        .link(&tables.nations_of("EUROPE")?, "s_nationkey", "n_nationkey")?
        .with_column("lowest", min("ps_supplycost").over(&Window::new().partition_by(["p_partkey"])))?
        .filter(col("ps_supplycost").eq(col("lowest")))?
        .select([
            "s_acctbal",
            "s_name",
            "n_name",
            "p_partkey",
            "p_mfgr",
            "s_address",
            "s_phone",
            "s_comment",
        ])?
        .order_by([col("s_acctbal").desc(), col("n_name"), col("s_name"), col("p_partkey")])?
        .limit(100)
}

fn shipping_priority(tables: &Tables) -> Answer {
    let day = date("1995-03-15");
    tables
        .customer
        .filter(col("c_mktsegment").eq("BUILDING"))?
        .link(&tables.orders, "c_custkey", "o_custkey")?
        .link(&tables.lineitem, "o_orderkey", "l_orderkey")?
        .filter(col("o_orderdate").lt(&day) & col("l_shipdate").gt(&day))?
        .group_by(["l_orderkey", "o_orderdate", "o_shippriority"])
        .agg([revenue()])?
        .select(["l_orderkey", "revenue", "o_orderdate", "o_shippriority"])?
        .order_by([col("revenue").desc(), col("o_orderdate")])?
        .limit(10)
}

fn order_priority(tables: &Tables) -> Answer {
    let late = tables.lineitem.filter(col("l_commitdate").lt(col("l_receiptdate")))?;
    tables
        .orders
        .filter(during("o_orderdate", "1993-07-01", "1993-10-01"))?
        .join(&late, col("o_orderkey").eq(col("l_orderkey")), JoinType::Semi)?
        .group_by(["o_orderpriority"])
        .agg([row_count().alias("order_count")])?
        .order_by(["o_orderpriority"])
}

fn local_supplier_volume(tables: &Tables) -> Answer {
    tables
        .orders
        .filter(during("o_orderdate", "1994-01-01", "1995-01-01"))?
        .link(&tables.customer, "o_custkey", "c_custkey")?
        .link(&tables.lineitem, "o_orderkey", "l_orderkey")?
        .link(&tables.supplier, "l_suppkey", "s_suppkey")?
        .filter(col("c_nationkey").eq(col("s_nationkey")))?
        .link(&tables.nations_of("ASIA")?, "s_nationkey", "n_nationkey")?
        .group_by(["n_name"])
        .agg([revenue()])?
        .order_by([col("revenue").desc()])
}

fn revenue_change(tables: &Tables) -> Answer {
    tables
        .lineitem
        .filter(during("l_shipdate", "1994-01-01", "1995-01-01"))?
        .filter(col("l_discount").between(decimal(5, 2), decimal(7, 2)) & col("l_quantity").lt(24))?
        .agg([sum(col("l_extendedprice") * col("l_discount")).alias("revenue")])
}

fn volume_shipping(tables: &Tables) -> Answer {
    let pair = tables.nation.filter(col("n_name").is_in(["FRANCE", "GERMANY"]))?;
    tables
        .lineitem
        .filter(col("l_shipdate").between(date("1995-01-01"), date("1996-12-31")))?
        .link(&tables.supplier, "l_suppkey", "s_suppkey")?
        .link(&tables.orders, "l_orderkey", "o_orderkey")?
        .link(&tables.customer, "o_custkey", "c_custkey")?
        .link(&pair.alias("seller")?, "s_nationkey", "seller.n_nationkey")?
        .link(&pair.alias("buyer")?, "c_nationkey", "buyer.n_nationkey")?
        .filter(col("seller.n_name").ne(col("buyer.n_name")))?
        .group_by([
            col("seller.n_name").alias("supp_nation"),
            col("buyer.n_name").alias("cust_nation"),
            year("l_shipdate").alias("l_year"),
        ])
        .agg([revenue()])?
        .order_by(["supp_nation", "cust_nation", "l_year"])
}

fn market_share(tables: &Tables) -> Answer {
    let buyers = tables.customer.link(&tables.nations_of("AMERICA")?, "c_nationkey", "n_nationkey")?;
    let ours = sum_where(col("n_name").eq("CANADA"), discounted_price());
    tables
        .part
        .filter(col("p_type").eq("ECONOMY ANODIZED STEEL"))?
        .link(&tables.lineitem, "p_partkey", "l_partkey")?
        .link(&tables.orders, "l_orderkey", "o_orderkey")?
        .filter(year("o_orderdate").is_in([1995, 1996]))?
        .join(&buyers, col("o_custkey").eq(col("c_custkey")), JoinType::Semi)?
        .link(&tables.supplier, "l_suppkey", "s_suppkey")?
        .link(&tables.nation, "s_nationkey", "n_nationkey")?
        .group_by([year("o_orderdate").alias("o_year")])
        .agg([(ours / sum(discounted_price())).alias("mkt_share")])?
        .order_by(["o_year"])
}

fn product_profit(tables: &Tables) -> Answer {
    let same_stock = col("l_partkey").eq(col("ps_partkey")) & col("l_suppkey").eq(col("ps_suppkey"));
    tables
        .part
        .filter(col("p_name").contains("green"))?
        .link(&tables.lineitem, "p_partkey", "l_partkey")?
        .join(&tables.partsupp, same_stock, JoinType::Inner)?
        .link(&tables.orders, "l_orderkey", "o_orderkey")?
        .link(&tables.supplier, "l_suppkey", "s_suppkey")?
        .link(&tables.nation, "s_nationkey", "n_nationkey")?
        .group_by([col("n_name").alias("nation"), year("o_orderdate").alias("o_year")])
        .agg([sum(discounted_price() - col("ps_supplycost") * col("l_quantity")).alias("sum_profit")])?
        .order_by([col("nation"), col("o_year").desc()])
}

fn returned_items(tables: &Tables) -> Answer {
    tables
        .orders
        .filter(during("o_orderdate", "1993-10-01", "1994-01-01"))?
        .link(&tables.lineitem.filter(col("l_returnflag").eq("R"))?, "o_orderkey", "l_orderkey")?
        .group_by(["o_custkey"])
        .agg([revenue()])?
        .link(&tables.customer, "o_custkey", "c_custkey")?
        .link(&tables.nation, "c_nationkey", "n_nationkey")?
        .select([
            "c_custkey",
            "c_name",
            "revenue",
            "c_acctbal",
            "n_name",
            "c_address",
            "c_phone",
            "c_comment",
        ])?
        .order_by([col("revenue").desc()])?
        .limit(20)
}

fn important_stock(tables: &Tables) -> Answer {
    let stock = tables.partsupp.link(&tables.suppliers_in("GERMANY")?, "ps_suppkey", "s_suppkey")?;
    let value = sum(col("ps_supplycost") * col("ps_availqty"));
    stock
        .group_by(["ps_partkey"])
        .agg([value.alias("value")])?
        .cross_join(&stock.agg([(value * decimal(5, 3)).alias("threshold")])?)?
        .filter(col("value").gt(col("threshold")))?
        .drop(["threshold"])?
        .order_by([col("value").desc()])
}
