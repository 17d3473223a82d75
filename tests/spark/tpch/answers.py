"""Answers the queries in DIRECTORY/queries.json over the Parquet tables beside it."""

import json
import sys
from decimal import Decimal
from pathlib import Path

from pyspark.sql import SparkSession


def text(value):
    if value is None:
        return "NULL"
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def answer(spark, script):
    # Query 15 makes a view, reads it and drops it.
    for statement in filter(str.strip, script.split(";")):
        frame = spark.sql(statement)
        if frame.columns:
            rows = ["|".join(map(text, row)) for row in frame.collect()]
            result = {"columns": frame.columns, "rows": rows}
    return result


def main(directory):
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.adaptive.enabled", "false")
        .getOrCreate()
    )
    for table in directory.glob("*.tbl"):
        spark.read.parquet(str(table.with_suffix(""))).createTempView(table.stem)
    scripts = json.loads((directory / "queries.json").read_text())
    answers = [answer(spark, script) for script in scripts]
    (directory / "answers.json").write_text(json.dumps(answers))
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
