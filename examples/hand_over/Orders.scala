package shop

import org.apache.spark.sql.{DataFrame, SparkSession}

object Orders {
  def load(spark: SparkSession, limit: Int = 100): DataFrame = {
    import spark.implicits._
    val orders = Seq((9007199254740993L, "Zoë", "19.99"), (2L, null, "0.05"), (3L, "", null)).toDF("id", "customer", "price")
    orders.withColumn("price", $"price".cast("decimal(10, 2)")).limit(limit)
  }
}
