package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.expressions.Expression

/** Spark 3.5 has no collations. */
object Collated {
  def key(text: Expression): Expression = text
}
