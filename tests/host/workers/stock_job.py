"""A PySpark application that knows nothing of Rust. It is given a package's jar on the command line."""

import os

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as f

spark = SparkSession.builder.getOrCreate()
ids = spark.range(0, 30000, 1, 3)


def failure(query):
    try:
        spark.sql(query, ids=ids).collect()
    except (Py4JJavaError, PySparkException) as error:
        return str(error)
    raise AssertionError(f"{query} did not fail")


assert ids.select(f.sum(f.call_function("plus_version", "id"))).first()[0] == sum(range(2, 30002))
grouped = spark.sql("select plus_version(id % 2), count(*) from {ids} group by plus_version(id % 2)", ids=ids)
assert sorted(map(tuple, grouped.collect())) == [(2, 15000), (3, 15000)]

mapped = spark.sql("select * from lenient(TABLE({ids}))", ids=ids)
assert tuple(mapped.agg(f.count("*"), f.sum("id")).first()) == (30000, sum(range(30000)))
places = [
    row.text.split("\t") for row in spark.sql("select * from whereabouts(TABLE({ids}))", ids=ids).collect()
]
assert [place[:2] for place in places] == [["2", "model 2"]] * 3
assert os.path.isdir(places[0][3])

assert "1 values for" in failure("select too_short(id) from {ids}")
assert "takes one table" in failure("select * from lenient(1)")
print(places[0][3])
