package org.apache.spark.sql.sparkbridge

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/** Adds an array of a scalar function's results. `items` is an array of structs of arguments, with null for no call. */
final case class RustElementCallExec(udf: Udf, items: Expression, result: Attribute, child: SparkPlan) extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output :+ result
  override def producedAttributes: AttributeSet = AttributeSet(result)
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override protected def doExecute(): RDD[InternalRow] = {
    val (callee, maxRows, kept) = (udf, ChunkSource.maxRows(conf), ChunkSource.bind(child.output, child))
    val (width, resultType) = (kept.size, Types.stored(result.dataType))
    val withItems = kept :+ BindReferences.bindReference(items, child.output)
    child.execute().mapPartitionsWithIndexInternal { (partition, input) =>
      val (calls, joined) = (new RowCaller(callee, maxRows), new JoinedRow)
      val project = UnsafeProjection.create(kept :+ BoundReference(width + 1, resultType, nullable = true))
      def eachItem[T](array: ArrayData)(use: Option[InternalRow] => T) =
        Iterator.range(0, array.numElements()).map(index => use(Option(array.getStruct(index, callee.arguments.size))))

      new RowBlocks(input.map(ChunkWriter.projection(withItems, partition)), maxRows).flatMap { block =>
        def arguments = block.iterator.filterNot(_.isNullAt(width)).flatMap(row => eachItem(row.getArray(width))(identity).flatten)
        val results = calls.results(arguments, arguments.size).map(_.get(0, callee.result.dataType))
        block.iterator.map { row =>
          val values = Option(row.getArray(width)).map(eachItem[Any](_)(_.map(_ => results.next()).orNull).toArray)
          project(joined(row, InternalRow(values.map(new GenericArrayData(_)).orNull)))
        }
      } ++ calls.finish()
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): RustElementCallExec = copy(child = newChild)
}
