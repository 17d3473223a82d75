package org.apache.spark.sql.sparkbridge

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, BindReferences, BoundReference, Expression, NamedExpression}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.SQLMetrics
import org.apache.spark.sql.internal.SQLConf

/** Runs a physical plan as chunks, taking its columnar form wherever it has one. */
object ChunkSource {

  def maxRows(conf: SQLConf): Int = if (conf.arrowMaxRecordsPerBatch > 0) conf.arrowMaxRecordsPerBatch else Int.MaxValue

  /** Unless it `mayReadAhead`, a plan that gives rows computes only those that the writer is asked for. */
  def mapChunks[T: ClassTag](plan: SparkPlan, wanted: Seq[Attribute], mayReadAhead: Boolean)(consume: ChunkWriter => Iterator[T]): RDD[T] = {
    val rows = maxRows(plan.conf)
    def gathers = mayReadAhead && plan.isInstanceOf[WholeStageCodegenExec] && GatherExec.suits(plan)
    columnar(plan, wanted).orElse(if (gathers) Some(plan.session.withActive(GatherExec(plan)) -> bind(wanted, plan)) else None) match {
      case Some((source, columns)) =>
        source.executeColumnar().mapPartitionsInternal(batches => consume(new BatchChunkWriter(batches, columns, rows)))
      case None =>
        val columns = bind(wanted, plan)
        val whole = columns.map(_.ordinal) == plan.output.indices
        plan.execute().mapPartitionsInternal(input => consume(new RowChunkWriter(input, columns, whole, rows)))
    }
  }

  def bind(wanted: Seq[Attribute], plan: SparkPlan): List[BoundReference] =
    // By position where possible: a command's output may repeat an attribute.
    if (wanted.corresponds(plan.output)(_.exprId == _.exprId)) {
      plan.output.zipWithIndex.map { case (column, index) => BoundReference(index, column.dataType, column.nullable) }.toList
    } else {
      BindReferences.bindReferences(wanted: Seq[Expression], plan.output).map(_.asInstanceOf[BoundReference]).toList
    }

  /** The column that a projection's item passes on unchanged, if it does. */
  def sourceOf(item: NamedExpression): Option[Attribute] = item match {
    case column: Attribute => Some(column)
    case Alias(column: Attribute, _) => Some(column)
    case _ => None
  }

  /** Looks through the nodes that would only make rows of batches, or pick and rename their columns. */
  private def columnar(plan: SparkPlan, wanted: Seq[Attribute]): Option[(SparkPlan, List[BoundReference])] = plan match {
    case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec => columnar(plan.children.head, wanted)
    case ProjectExec(projections, child) =>
      val sources = projections.flatMap(column => sourceOf(column).map(column.exprId -> _)).toMap
      if (sources.size < projections.distinct.size) None else columnar(child, wanted.map(column => sources(column.exprId)))
    case _ => if (plan.supportsColumnar || madeColumnar(plan)) Some(plan -> bind(wanted, plan)) else None
  }

  /** A scan of over 100 columns reads batches but gives rows, only because Spark's generated code could not take them. */
  private def madeColumnar(plan: SparkPlan): Boolean = plan match {
    case scan: FileSourceScanExec if scan.relation.fileFormat.supportBatch(scan.relation.sparkSession, scan.schema) =>
      def set(name: String, value: AnyRef) = Try(Reflection.field(classOf[FileSourceScanExec], name).set(scan, value))
      // A columnar scan needs this metric. The field's name depends on the version.
      val metrics = scan.metrics + ("scanTime" -> SQLMetrics.createTimingMetric(scan.session.sparkContext, "scan time"))
      set("scanMetrics", metrics).orElse(set("metrics", metrics))
      if (scan.metrics.contains("scanTime")) set("supportsColumnar", java.lang.Boolean.TRUE)
      scan.supportsColumnar
    case _ => false
  }
}
