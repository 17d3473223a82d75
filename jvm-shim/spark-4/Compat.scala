package org.apache.spark.sql.sparkbridge

import org.apache.spark.{SparkEnv, SparkThrowable}
import org.apache.spark.sql.{Column, Row}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.classic.{ColumnConversions, Dataset, ExpressionUtils, SparkSession}

/** What differs in Spark 4. */
object Compat {
  type Spark = SparkSession
  type Table = Dataset[Row]

  def builder(): SparkSession.Builder = SparkSession.builder()

  def start(builder: SparkSession.Builder): Spark =
    if (LateMlFunctions.suits(SparkEnv.get.conf)) LateMlFunctions.session(builder) else builder.getOrCreate()

  def tableOf(spark: Spark, plan: LogicalPlan): Table = Dataset.ofRows(spark, plan)

  def column(expression: Expression): Column = ExpressionUtils.column(expression)

  def expression(column: Column): Expression = ColumnConversions.expression(column)

  /** Spark 4 does this itself. */
  def restartFailedCaches(spark: Spark): Unit = ()

  def errorClass(error: SparkThrowable): String = error.getCondition
}
