"""PySpark's side of the benchmark. `ours.rs` does the same work under the same names."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from checksum import checksum
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.functions import col

# Imported where it is used, so that start-up is not charged for it.
if TYPE_CHECKING:
    import pyarrow as pa

COMMON = {
    "spark.driver.memory": "8g",
    "spark.executor.memory": "3g",
    "spark.driver.maxResultSize": "0",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": "0",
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


def upper(texts: Any) -> Any:
    import pyarrow.compute as pc

    return pc.utf8_upper(texts)


def total_of_group(key: Any, group: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    return pa.table({"key": [key[0].as_py()], "total": [pc.sum(group.column(1)).as_py()]})


def unchanged(frame: DataFrame) -> DataFrame:
    return frame.mapInArrow(lambda batches: batches, frame.schema)


def drain(frame: DataFrame) -> DataFrame:
    frame.write.format("noop").mode("overwrite").save()
    return frame


def total(frame: DataFrame, aggregates: str) -> Any:
    return frame.selectExpr(*aggregates.split("; ")).collect()


def arrow_udf(function: Any, result: str) -> Any:
    return functions.arrow_udf(function, result, functions.ArrowUDFType.SCALAR)


class Work:
    """Each public method is a kind of work. A frame that it returns is checked once, off the clock."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.prepared = ""
        self.local: Any = None
        self.checked: dict[str, str] = {}

    def serve(self, request: str) -> None:
        name, _, query = request.partition(" ")
        if request != self.prepared:
            self._prepare(name, query)
            self.prepared = request
        began = time.perf_counter()
        result = getattr(self, name)(query)
        seconds = time.perf_counter() - began
        if name == "expressions":
            result = self.spark.range(1, 2).select(result)
        if isinstance(result, DataFrame):
            result = self.checked[request] = self.checked.get(request) or checksum(result.toArrow())
        print(seconds, result if isinstance(result, str) else checksum(result or []), flush=True)

    def _prepare(self, name: str, query: str) -> None:
        if name.startswith("create"):
            self.local = self.sql(query) if name == "create_rows" else self.collect(query)
        if name.startswith("scala_"):
            self.spark._jvm.Floor.register(self.spark._jsparkSession)

    def define(self, statement: str) -> None:
        self.spark.sql(statement)

    def serve_connect(self, _: str) -> str:
        package = self.spark._jvm.org.apache.spark.sql.connect.service
        service = getattr(getattr(package, "SparkConnectService$"), "MODULE$")
        service.start(self.spark.sparkContext._jsc.sc())
        return f"sc://127.0.0.1:{service.localPort()}"

    def sql(self, query: str) -> Any:
        return self.spark.sql(query).collect()

    def collect(self, query: str) -> Any:
        return self.spark.sql(query).toArrow()

    # PySpark has no faster way to do these.
    stream = collect_async = stream_async = collect
    collect_rows = stream_rows = sql

    def drain(self, query: str) -> None:
        drain(self.spark.sql(query))

    def shuffle(self, query: str) -> None:
        drain(self.spark.sql(query).repartition("key"))

    def create(self, _: str) -> DataFrame:
        return drain(self.spark.createDataFrame(self.local))

    def create_rows(self, query: str) -> DataFrame:
        return drain(self.spark.createDataFrame(self.local, self.spark.sql(query).schema, verifySchema=False))

    def create_and_sum(self, _: str) -> Any:
        sums = "sum(l_orderkey); sum(l_partkey); sum(l_suppkey); sum(octet_length(l_comment))"
        return total(self.spark.createDataFrame(self.local), sums)

    def add_columns(self, query: str) -> Any:
        return total(self.spark.sql(query).mapInArrow(add_columns, "total long"), "sum(total)")

    def map(self, query: str) -> DataFrame:
        return drain(unchanged(self.spark.sql(query)))

    def expressions(self, _: str) -> list[Column]:
        return [((col("id") + i) * 2).alias(f"c{i}") for i in range(200)]

    def selection(self, _: str) -> DataFrame:
        return self.spark.range(1, 2).select(self.expressions(""))

    def udf(self, query: str) -> Any:
        if self.spark.conf.get("spark.sql.extensions", None):
            return total(self.spark.sql(query), "sum(add_pair(a, b))")
        return self.spark.sql(query).agg(functions.sum(arrow_udf(add_pair, "long")("a", "b"))).collect()

    def scala_udf(self, query: str) -> Any:
        return total(self.spark.sql(query), "sum(scala_add(a, b))")

    def text_udf(self, query: str) -> Any:
        texts = self.spark.sql(query).select(arrow_udf(upper, "string")("l_comment").alias("text"))
        return total(texts, "sum(octet_length(text))")

    def scala_text_udf(self, query: str) -> Any:
        return total(self.spark.sql(query), "sum(octet_length(scala_upper(l_comment)))")

    def gapply(self, query: str) -> Any:
        totals = self.spark.sql(query).groupBy("key").applyInArrow(total_of_group, "key long, total long")
        return total(totals, "count(*); sum(key); sum(total)")

    def words(self, _: str) -> Any:
        lines = self.spark.sparkContext.textFile("comments")
        ones = lines.flatMap(lambda line: [(word, 1) for word in line.split()])
        return ones.reduceByKey(lambda left, right: left + right).collect()

    def jvm_calls(self, _: str) -> Any:
        add, result = self.spark._jvm.java.lang.Math.addExact, 0
        for number in range(10_000):
            result = add(result, number)
        return [(result,)]

    def small_trip(self, _: str) -> Any:
        import pyarrow as pa

        numbers = pa.array(range(100), pa.int64())
        frame = self.spark.createDataFrame(pa.table({"a": numbers, "b": numbers}))
        return frame.mapInArrow(add_columns, "total long").toArrow()

    def export_csv(self, query: str) -> None:
        import pyarrow.csv

        pyarrow.csv.write_csv(self.collect(query), "export.csv")

    def export_arrow(self, query: str) -> None:
        import pyarrow.feather

        pyarrow.feather.write_feather(self.collect(query), "export.arrow", compression="uncompressed")

    def export_parquet(self, query: str) -> None:
        import pyarrow.parquet

        pyarrow.parquet.write_table(self.collect(query), "export.parquet")

    def export_jsonl(self, query: str) -> None:
        """Spark's own writer, in parallel, is quicker than any in Python."""
        self.spark.sql(query).write.mode("overwrite").json("parts")
        with open("export.jsonl", "wb") as whole:
            whole.writelines(part.read_bytes() for part in sorted(Path("parts").glob("part-*")))

    def export_txt(self, query: str) -> None:
        Path("export.txt").write_text(self.spark.sql(query)._show_string(10**9, truncate=False))

    def read_back(self, extension: str) -> Any:
        """Checks an export and deletes it. Of text, only the dates are counted."""
        import pyarrow.feather
        import pyarrow.parquet

        path = Path(f"export.{extension}")
        read = {"arrow": pyarrow.feather.read_table, "parquet": pyarrow.parquet.read_table}.get(extension)
        result = read(path) if read else [(len(re.findall(rb"199\d-\d\d-\d\d", path.read_bytes())),)]
        path.unlink()
        return result


def main(kind: str, master: str, warehouse: str | None = None) -> None:
    settings: dict[str, Any] = COMMON | {"Default": {}, "Tuned": TUNED, "Jar": TUNED | WITH_JAR}[kind]
    if warehouse:
        settings["spark.driver.extraClassPath"] = "floor.jar"
        settings["spark.sql.catalogImplementation"] = "hive"
        settings["spark.sql.warehouse.dir"] = warehouse
        settings["spark.hadoop.javax.jdo.option.ConnectionURL"] = (
            f"jdbc:derby:{warehouse}/metastore;create=true"
        )
    work = Work(SparkSession.builder.master(master).config(map=settings).getOrCreate())
    for line in sys.stdin:
        work.serve(line.rstrip("\n"))
    work.spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
