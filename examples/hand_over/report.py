"""An ordinary PySpark job, which knows nothing of Rust."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("report").getOrCreate()
orders = spark.table("labelled_orders")
rows = orders.collect()
print(f"Python read {len(rows)} orders")
spark.createDataFrame(rows, orders.schema).localCheckpoint().createOrReplaceTempView("reported")
spark.stop()
