//! Queries 12 to 22.

use sparkbridge::functions::{avg, count, count_distinct, max, substring, sum};

use super::*;

pub const QUERIES: [Query; 11] = [
    shipping_modes,
    customer_distribution,
    promotion_effect,
    top_supplier,
    suppliers_of_parts,
    small_quantity_revenue,
    large_volume_customers,
    discounted_revenue,
    potential_promotion,
    suppliers_who_kept_orders_waiting,
    sales_opportunity,
];

fn shipping_modes(tables: &Tables) -> Answer {
    let urgent = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"]);
    tables
        .lineitem
        .filter(
            col("l_shipmode").is_in(["MAIL", "SHIP"]) & during("l_receiptdate", "1994-01-01", "1995-01-01"),
        )?
        .filter(col("l_shipdate").lt(col("l_commitdate")) & col("l_commitdate").lt(col("l_receiptdate")))?
        .link(&tables.orders, "l_orderkey", "o_orderkey")?
        .group_by(["l_shipmode"])
        .agg([
            sum_where(urgent.clone(), lit(1)).alias("high_line_count"),
            sum_where(!urgent, lit(1)).alias("low_line_count"),
        ])?
        .order_by(["l_shipmode"])
}

fn customer_distribution(tables: &Tables) -> Answer {
    let ordinary = col("c_custkey").eq(col("o_custkey")) & !col("o_comment").like("%special%requests%");
    tables
        .customer
        .join(&tables.orders, ordinary, JoinType::Left)?
        .group_by(["c_custkey"])
        .agg([count("o_orderkey").alias("c_count")])?
        .group_by(["c_count"])
        .count()?
        .with_column_renamed("count", "custdist")?
        .order_by([col("custdist").desc(), col("c_count").desc()])
}

fn promotion_effect(tables: &Tables) -> Answer {
    let promoted = sum_where(col("p_type").starts_with("PROMO"), discounted_price());
    tables
        .lineitem
        .filter(during("l_shipdate", "1995-09-01", "1995-10-01"))?
        .link(&tables.part, "l_partkey", "p_partkey")?
        .agg([(decimal(10_000, 2) * promoted / sum(discounted_price())).alias("promo_revenue")])
}

fn top_supplier(tables: &Tables) -> Answer {
    let totals = tables
        .lineitem
        .filter(during("l_shipdate", "1996-01-01", "1996-04-01"))?
        .group_by(["l_suppkey"])
        .agg([sum(discounted_price()).alias("total_revenue")])?;
    totals
        .join_using(
            &totals.agg([max("total_revenue").alias("total_revenue")])?,
            ["total_revenue"],
            JoinType::Semi,
        )?
        .link(&tables.supplier, "l_suppkey", "s_suppkey")?
        .select(["s_suppkey", "s_name", "s_address", "s_phone", "total_revenue"])?
        .order_by(["s_suppkey"])
}

fn suppliers_of_parts(tables: &Tables) -> Answer {
    let complained_of = tables.supplier.filter(col("s_comment").like("%Customer%Complaints%"))?;
    tables
        .part
        .filter(col("p_brand").ne("Brand#45") & !col("p_type").starts_with("MEDIUM POLISHED"))?
        .filter(col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]))?
        .link(&tables.partsupp, "p_partkey", "ps_partkey")?
        .join(&complained_of, col("ps_suppkey").eq(col("s_suppkey")), JoinType::Anti)?
        .group_by(["p_brand", "p_type", "p_size"])
        .agg([count_distinct(["ps_suppkey"]).alias("supplier_cnt")])?
        .order_by([col("supplier_cnt").desc(), col("p_brand"), col("p_type"), col("p_size")])
}

fn small_quantity_revenue(tables: &Tables) -> Answer {
    tables
        .part
        .filter(col("p_brand").eq("Brand#13") & col("p_container").eq("JUMBO PKG"))?
        .link(&tables.lineitem, "p_partkey", "l_partkey")?
        .with_column("usual", avg("l_quantity").over(&Window::new().partition_by(["p_partkey"])))?
        .filter(col("l_quantity").lt(decimal(2, 1) * col("usual")))?
        .agg([(sum("l_extendedprice") / decimal(70, 1)).alias("avg_yearly")])
}

fn large_volume_customers(tables: &Tables) -> Answer {
    let quantity = "`sum(l_quantity)`";
    tables
        .lineitem
        .group_by(["l_orderkey"])
        .agg([sum("l_quantity")])?
        .filter(col(quantity).gt(280))?
        .link(&tables.orders, "l_orderkey", "o_orderkey")?
        .link(&tables.customer, "o_custkey", "c_custkey")?
        .select(["c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", quantity])?
        .order_by([col("o_totalprice").desc(), col("o_orderdate")])?
        .limit(100)
}

fn discounted_revenue(tables: &Tables) -> Answer {
    let kind = |brand: &str, containers: [&str; 4], least: i32, largest: i32| {
        col("p_brand").eq(brand)
            & col("p_container").is_in(containers)
            & col("l_quantity").between(least, least + 10)
            & col("p_size").between(1, largest)
    };
    tables
        .lineitem
        .filter(col("l_shipmode").is_in(["AIR", "AIR REG"]) & col("l_shipinstruct").eq("DELIVER IN PERSON"))?
        .link(&tables.part, "l_partkey", "p_partkey")?
        .filter(
            kind("Brand#12", ["SM CASE", "SM BOX", "SM PACK", "SM PKG"], 1, 5)
                | kind("Brand#23", ["MED BAG", "MED BOX", "MED PKG", "MED PACK"], 10, 10)
                | kind("Brand#34", ["LG CASE", "LG BOX", "LG PACK", "LG PKG"], 20, 15),
        )?
        .agg([revenue()])
}

fn potential_promotion(tables: &Tables) -> Answer {
    let shipped = tables
        .lineitem
        .filter(during("l_shipdate", "1994-01-01", "1995-01-01"))?
        .group_by([col("l_partkey").alias("ps_partkey"), col("l_suppkey").alias("ps_suppkey")])
        .agg([sum("l_quantity").alias("shipped")])?;
    let excess = tables
        .partsupp
        .link(&tables.part.filter(col("p_name").starts_with("forest"))?, "ps_partkey", "p_partkey")?
        .join_using(&shipped, ["ps_partkey", "ps_suppkey"], JoinType::Inner)?
        .filter(col("ps_availqty").gt(decimal(5, 1) * col("shipped")))?;
    tables
        .suppliers_in("CANADA")?
        .join(&excess, col("s_suppkey").eq(col("ps_suppkey")), JoinType::Semi)?
        .select(["s_name", "s_address"])?
        .order_by(["s_name"])
}

fn suppliers_who_kept_orders_waiting(tables: &Tables) -> Answer {
    let late = tables.lineitem.filter(col("l_receiptdate").gt(col("l_commitdate")))?;
    let from_another =
        col("own.l_orderkey").eq(col("other.l_orderkey")) & col("own.l_suppkey").ne(col("other.l_suppkey"));
    late.alias("own")?
        .link(&tables.suppliers_in("SAUDI ARABIA")?, "l_suppkey", "s_suppkey")?
        .link(&tables.orders.filter(col("o_orderstatus").eq("F"))?, "l_orderkey", "o_orderkey")?
        .join(&tables.lineitem.alias("other")?, from_another.clone(), JoinType::Semi)?
        .join(&late.alias("other")?, from_another, JoinType::Anti)?
        .group_by(["s_name"])
        .agg([row_count().alias("numwait")])?
        .order_by([col("numwait").desc(), col("s_name")])?
        .limit(100)
}

fn sales_opportunity(tables: &Tables) -> Answer {
    let customers = tables
        .customer
        .with_column("cntrycode", substring("c_phone", 1, 2))?
        .filter(col("cntrycode").is_in(["13", "31", "23", "29", "30", "18", "17"]))?;
    let usual = customers.filter(col("c_acctbal").gt(0))?.agg([avg("c_acctbal").alias("usual")])?;
    customers
        .join(&usual, col("c_acctbal").gt(col("usual")), JoinType::Inner)?
        .join(&tables.orders, col("c_custkey").eq(col("o_custkey")), JoinType::Anti)?
        .group_by(["cntrycode"])
        .agg([row_count().alias("numcust"), sum("c_acctbal").alias("totacctbal")])?
        .order_by(["cntrycode"])
}
