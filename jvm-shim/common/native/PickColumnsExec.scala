package org.apache.spark.sql.sparkbridge

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, NamedExpression, SortOrder}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A projection that only picks and renames columns. Spark's own would turn batches into rows. */
final case class PickColumnsExec(columns: Seq[NamedExpression], child: SparkPlan)
  extends PartitioningPreservingUnaryExecNode with OrderPreservingUnaryExecNode {

  override def output: Seq[Attribute] = columns.map(_.toAttribute)
  override def supportsColumnar: Boolean = true
  override protected def outputExpressions: Seq[NamedExpression] = columns
  override protected def orderingExpressions: Seq[SortOrder] = child.outputOrdering

  override protected def doExecute(): RDD[InternalRow] = ProjectExec(columns, child).execute()

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val ordinals = ChunkSource.bind(columns.flatMap(ChunkSource.sourceOf), child).map(_.ordinal).toArray
    child.executeColumnar().mapPartitionsInternal(_.map(batch => new ColumnarBatch(ordinals.map(batch.column), batch.numRows)))
  }

  override protected def withNewChildInternal(newChild: SparkPlan): PickColumnsExec = copy(child = newChild)
}
