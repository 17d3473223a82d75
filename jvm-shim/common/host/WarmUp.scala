package org.apache.spark.sql.sparkbridge

import scala.util.Try

import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.BoundReference
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeProjection
import org.apache.spark.sql.execution.SparkSqlParser
import org.apache.spark.sql.types.LongType

/** Loads what the first query needs on a second core, while the context starts on the first. */
object WarmUp {
  def inBackground(): Unit = Background.start("warm-up") {
    // A failure here will show in the first query, with its proper message.
    Try(new SparkSqlParser().parsePlan("select a, count(*) from t where b = 1 group by a"))
    Try(FunctionRegistry.builtin)
    Try(GenerateUnsafeProjection.generate(Seq(BoundReference(0, LongType, nullable = true))))
  }
}
