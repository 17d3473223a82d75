package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.expressions.{CollationKey, Expression}
import org.apache.spark.sql.types.StringType

object Collated {

  /** A value whose bytes are equal for strings that their collation finds equal. */
  def key(text: Expression): Expression = if (text.dataType == StringType) text else CollationKey(text)
}
