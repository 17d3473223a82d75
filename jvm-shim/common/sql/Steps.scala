package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.types.DataTypeUtils

/** What `sql/steps.rs` calls. */
object Steps {
  def mapPartitions(frame: Frame, function: RustFunction, schema: String): Frame = frame.session.frame {
    val child = frame.table.queryExecution.commandExecuted
    val output = DataTypeUtils.toAttributes(Types.fromJson(schema))
    Compat.tableOf(frame.session.spark, RustStep(function, Signature(frame.schema(), schema), child.output, output, child))
  }
}
