package org.apache.spark.sql.sparkbridge

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, UnsafeProjection}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A physical node whose rows are Arrow batches in Rust's memory. */
trait ArrowOutput extends SparkPlan {

  /** Each layout is valid until the next is asked for. */
  protected def layouts(): RDD[Layout]

  override lazy val metrics: Map[String, SQLMetric] =
    Map("numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"))

  override lazy val supportsColumnar: Boolean = output.forall(column => ArrowVector.readableInPlace(column.dataType))

  override def vectorTypes: Option[Seq[String]] = Some(output.map(_ => classOf[ArrowVector].getName))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val (types, rows) = (output.map(column => Types.stored(column.dataType)).toArray, longMetric("numOutputRows"))
    layouts().mapPartitionsInternal(_.map { layout =>
      val batch = layout.toBatch(types)
      rows += batch.numRows.toLong
      batch
    })
  }

  override protected def doExecute(): RDD[InternalRow] = {
    val columns = output.zipWithIndex.map { case (column, index) => BoundReference(index, Types.stored(column.dataType), column.nullable) }
    doExecuteColumnar().mapPartitionsInternal { batches =>
      val project = UnsafeProjection.create(columns)
      batches.flatMap(batch => Iterator.range(0, batch.numRows).map(row => project(batch.getRow(row))))
    }
  }
}
