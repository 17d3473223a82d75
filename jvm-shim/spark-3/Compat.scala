package org.apache.spark.sql.sparkbridge

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.execution.CachedData
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, QueryStageExec}
import org.apache.spark.sql.{Column, Dataset, Row, SparkSession}

/** What differs in Spark 3.5. */
object Compat {
  type Spark = SparkSession
  type Table = Dataset[Row]

  def builder(): SparkSession.Builder = SparkSession.builder()

  def start(builder: SparkSession.Builder): Spark = builder.getOrCreate()

  def tableOf(spark: Spark, plan: LogicalPlan): Table = Dataset.ofRows(spark, plan)

  def column(expression: Expression): Column = new Column(expression)

  def expression(column: Column): Expression = column.expr

  /** A cache's plan keeps a stage that failed or was cancelled, and the next query would wait for it for ever. */
  def restartFailedCaches(spark: Spark): Unit = {
    val caches = spark.sharedState.cacheManager
    for (cached <- Reflection.read[IndexedSeq[CachedData]](caches, "cachedData")) cached.cachedRepresentation.cacheBuilder.cachedPlan match {
      case plan: AdaptiveSparkPlanExec if plan.simpleString(1).contains("isFinalPlan=false") && plan.executedPlan.exists(_.isInstanceOf[QueryStageExec]) =>
        caches.recacheByPlan(spark, cached.plan)
      case _ =>
    }
  }

  def errorClass(error: SparkThrowable): String = error.getErrorClass
}
