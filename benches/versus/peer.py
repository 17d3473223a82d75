"""PySpark's side of the benchmark. `ours.rs` does the same work under the same names."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.functions import col

# Imported where it is used, so that start-up is not charged for it.
if TYPE_CHECKING:
    import pyarrow as pa

INTEGERS = "l_orderkey, l_partkey, l_suppkey, l_linenumber"
COMMON = {
    "spark.driver.memory": "8g",
    "spark.executor.memory": "3g",
    "spark.driver.maxResultSize": "0",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}
TUNED = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": "65536",
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.executor.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.sql.execution.arrow.localRelationThreshold": "0",
}
WITH_JAR = {"spark.jars": "adding.jar", "spark.sql.extensions": "org.apache.spark.sql.sparkbridge.Extensions"}


def add_columns(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa
    import pyarrow.compute as pc

    for batch in batches:
        total = batch.column(0)
        for column in batch.columns[1:]:
            total = pc.add_checked(total, column)
        yield pa.record_batch([total], names=["total"])


def add_pair(left: Any, right: Any) -> Any:
    import pyarrow.compute as pc

    return pc.add(left, right)


def total_of_group(key: Any, group: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    return pa.table({"key": [key[0].as_py()], "total": [pc.sum(group.column(1)).as_py()]})


def as_number(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    if isinstance(value, date):
        return (value - date(1970, 1, 1)).days
    return int(value * 100 if isinstance(value, Decimal) else value)


def checksum(result: Any) -> str:
    """The row count, then for each column its sum, or the sum of its lengths."""
    if isinstance(result, list):
        sums = [sum(map(as_number, column)) for column in zip(*result, strict=True)]
        return ",".join(map(str, [len(result), *sums]))

    import pyarrow as pa
    import pyarrow.compute as pc

    sums = [result.num_rows]
    for column in result.columns:
        if pa.types.is_string(column.type):
            column = pc.binary_length(column)
        elif pa.types.is_date(column.type):
            column = column.cast(pa.int32())
        scale = column.type.scale if pa.types.is_decimal(column.type) else 0
        sums.append(int(pc.sum(column).as_py() * 10**scale))
    return ",".join(map(str, sums))


class Work:
    def __init__(self, spark: SparkSession, data: str) -> None:
        self.spark = spark
        self.data = data
        self.lineitem: DataFrame | None = None
        self.arrow: Any = None

    def prepare(self, name: str) -> None:
        if name != "select_1" and self.lineitem is None:
            self.lineitem = self.spark.read.parquet(self.data)
            self.lineitem.createTempView("lineitem")
        if name == "create" and self.arrow is None:
            self.arrow = self.select("l_orderkey, l_partkey, l_suppkey, l_comment").toArrow()
        if name == "words" and not Path("comments/_SUCCESS").exists():
            first = self.select("l_comment").filter(col("l_orderkey") <= 1_500_000)
            first.repartition(2).write.mode("overwrite").text("comments")

    def select(self, columns: str) -> DataFrame:
        return self.spark.sql(f"select {columns} from lineitem")

    def total(self, frame: DataFrame, aggregates: str) -> Any:
        frame.createOrReplaceTempView("input")
        return self.spark.sql(f"select {aggregates} from input").collect()

    def unchanged(self) -> DataFrame:
        everything = self.select("*")
        return everything.mapInArrow(lambda batches: batches, everything.schema)

    def select_1(self) -> Any:
        return self.spark.sql("select 1").collect()

    def collect_4(self) -> Any:
        return self.select(INTEGERS).toArrow()

    def collect_16(self) -> Any:
        return self.select("*").toArrow()

    def create(self) -> Any:
        sums = "sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(octet_length(l_comment))"
        return self.total(self.spark.createDataFrame(self.arrow), sums)

    def map_4(self) -> Any:
        return self.total(self.select(INTEGERS).mapInArrow(add_columns, "total long"), "sum(total)")

    def map_16(self) -> None:
        self.unchanged().write.format("noop").mode("overwrite").save()

    def expressions(self) -> list[Column]:
        return [((col("id") + i) * 2).alias(f"c{i}") for i in range(200)]

    def selection(self) -> DataFrame:
        return self.spark.range(1, 2).select(self.expressions())

    def typed(self) -> Any:
        items = self.select("l_orderkey, l_linenumber, l_quantity, l_shipdate, l_comment")
        return items.filter(col("l_orderkey") <= 1_000_000).collect()

    def udf(self) -> Any:
        if self.spark.conf.get("spark.sql.extensions", None):
            return self.select("*").agg(functions.expr("sum(add_pair(l_orderkey, l_partkey))")).collect()
        kind = functions.ArrowUDFType.SCALAR
        add = functions.arrow_udf(add_pair, "long", kind)
        return self.select("*").agg(functions.sum(add("l_orderkey", "l_partkey"))).collect()

    def grouped(self, key: str) -> Any:
        groups = self.select(f"{key}, l_orderkey").groupBy(key)
        totals = groups.applyInArrow(total_of_group, "key long, total long")
        return self.total(totals, "count(*), sum(key), sum(total)")

    def gapply_many(self) -> Any:
        return self.grouped("l_partkey")

    def gapply_few(self) -> Any:
        return self.grouped("l_suppkey")

    def words(self) -> Any:
        lines = self.spark.sparkContext.textFile("comments")
        ones = lines.flatMap(lambda line: [(word, 1) for word in line.split()])
        return ones.reduceByKey(lambda left, right: left + right).collect()

    def jvm_calls(self) -> Any:
        add, total = self.spark._jvm.java.lang.Math.addExact, 0
        for number in range(10_000):
            total = add(total, number)
        return [(total,)]

    def small_trip(self) -> Any:
        import pyarrow as pa

        numbers = pa.array(range(100), pa.int64())
        frame = self.spark.createDataFrame(pa.table({"a": numbers, "b": numbers}))
        return frame.mapInArrow(add_columns, "total long").toArrow()


def main(tuning: str, master: str, data: str) -> None:
    settings: dict[str, Any] = COMMON | {"default": {}, "tuned": TUNED, "jar": TUNED | WITH_JAR}[tuning]
    work = Work(SparkSession.builder.master(master).config(map=settings).getOrCreate(), data)
    for line in sys.stdin:
        name = line.strip()
        work.prepare(name)
        began = time.perf_counter()
        result = getattr(work, name)()
        seconds = time.perf_counter() - began
        # Some kinds of work give no rows, so they are checked by a query of their own.
        if name == "expressions":
            result = work.spark.range(1, 2).select(result).collect()
        elif name == "selection":
            result = result.collect()
        elif name == "map_16":
            result = work.total(work.unchanged(), "sum(l_orderkey), max(l_comment)")
        answer = checksum(result)
        del result
        print(seconds, answer, flush=True)
    work.spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
