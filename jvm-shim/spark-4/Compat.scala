package org.apache.spark.sql.sparkbridge

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.Row
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.{Dataset, SparkSession}

/** What differs in Spark 4. */
object Compat {
  type Spark = SparkSession
  type Table = Dataset[Row]

  def builder(): SparkSession.Builder = SparkSession.builder()

  def tableOf(spark: Spark, plan: LogicalPlan): Table = Dataset.ofRows(spark, plan)

  def errorClass(error: SparkThrowable): String = error.getCondition
}
