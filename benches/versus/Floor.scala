import org.apache.spark.sql.SparkSession

/** The benchmark's UDFs in Scala, which cross no bridge. */
object Floor {
  def register(spark: SparkSession): Unit = {
    spark.udf.register("scala_add", (left: Long, right: Long) => left + right)
    spark.udf.register("scala_upper", (text: String) => text.toUpperCase)
  }
}
