package org.apache.spark.sql.sparkbridge

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{BaseEvalPython, LogicalPlan}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy, UnaryExecNode}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/** Adds a scalar function's `result` to its child's columns, which never leave the JVM. It is null where `guard` is false. */
final case class RustCallExec(udf: Udf, arguments: Seq[Expression], guard: Option[Expression], result: Attribute, child: SparkPlan)
  extends UnaryExecNode {

  override def output: Seq[Attribute] = child.output :+ result
  override def producedAttributes: AttributeSet = AttributeSet(result)
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering
  override def supportsColumnar: Boolean = child.supportsColumnar && givesVectors

  def givesVectors: Boolean = ArrowVector.readableInPlace(result.dataType)

  override protected def stringArgs: Iterator[Any] = Iterator(udf, arguments, guard.map(condition => s"if $condition"), result)

  private def evaluation(): Int => Evaluation = {
    def bind(expression: Expression) = BindReferences.bindReference(expression, child.output)
    val (callee, bound, condition, maxRows) = (udf, arguments.map(bind).toList, guard.map(bind), ChunkSource.maxRows(conf))
    new Evaluation(callee, bound, condition, maxRows, _)
  }

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val (start, ordinals) = (evaluation(), child.output.indices.toArray)
    child.executeColumnar().mapPartitionsWithIndexInternal { (partition, batches) =>
      val calls = start(partition)
      batches.flatMap { batch =>
        calls.ofBatch(batch).map { case (rows, results) =>
          val whole = ordinals.map(batch.column)
          lazy val picked = rows.toArray
          val columns = if (rows.size == batch.numRows) whole else whole.map(column => new PickedVector(column.dataType, column, picked): ColumnVector)
          new ColumnarBatch(columns :+ results, rows.size)
        }
      } ++ calls.finish()
    }
  }

  override protected def doExecute(): RDD[InternalRow] = {
    val (start, maxRows) = (evaluation(), ChunkSource.maxRows(conf))
    val columns = ChunkSource.bind(child.output, child) :+ BoundReference(child.output.size, Types.stored(result.dataType), nullable = true)
    child.execute().mapPartitionsWithIndexInternal { (partition, input) =>
      val (calls, project, joined) = (start(partition), UnsafeProjection.create(columns), new JoinedRow)
      new RowBlocks(input, maxRows).flatMap { block =>
        calls.ofRows(block.size, block).flatMap { case (rows, vector) =>
          val results = new ColumnarBatch(Array(vector), rows.size)
          Iterator.range(0, rows.size).map(row => project(joined(block(rows.start + row), results.getRow(row))))
        }
      } ++ calls.finish()
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): RustCallExec = copy(child = newChild)
}

object RustCallExec {
  object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case node: BaseEvalPython if node.udfs.forall(_.func.isInstanceOf[BatchCall]) =>
        Seq(node.udfs.zip(node.resultAttrs).foldLeft(planLater(node.child)) { case (child, (call, result)) =>
          val (function, arguments, guard) = (call.func.asInstanceOf[BatchCall], call.children.init, call.children.last)
          if (function.overElements) RustElementCallExec(function.udf, If(guard, arguments.head, Literal(null, arguments.head.dataType)), result, child)
          else RustCallExec(function.udf, arguments, Some(guard).filter(_ != Literal.TrueLiteral), result, child)
        })
      case _ => Nil
    }
  }
}

/** One partition's calls. Results come in pieces: a range of the rows that were given, and a value for each. */
private final class Evaluation(udf: Udf, arguments: Seq[Expression], guard: Option[Expression], maxRows: Int, partition: Int) {
  private val (batches, rows) = (new Feed[ColumnarBatch], new Feed[InternalRow])
  private lazy val batchCaller = new Caller(udf, new BatchChunkWriter(batches, arguments, maxRows, partition))
  private lazy val rowCaller = new Caller(udf, new RowChunkWriter(rows, arguments, false, maxRows, partition))
  private val predicate = guard.map(Predicate.create)
  predicate.foreach(_.initialize(partition))

  def ofBatch(batch: ColumnarBatch): Iterator[(Range, ColumnVector)] =
    if (guard.nonEmpty) ofRows(batch.numRows, batch.getRow)
    else {
      batches.items = Iterator.single(batch).filter(_.numRows > 0)
      inTurn(batchCaller.results(batch.numRows))
    }

  def ofRows(count: Int, rowAt: Int => InternalRow): Iterator[(Range, ColumnVector)] = predicate match {
    case None =>
      rows.items = Iterator.range(0, count).map(rowAt)
      inTurn(rowCaller.results(count))
    case Some(passes) =>
      val chosen = Array.range(0, count).filter(row => passes.eval(rowAt(row)))
      rows.items = chosen.iterator.map(rowAt)
      val pieces = if (chosen.isEmpty) Iterator.single((0 until 0, null)) else inTurn(rowCaller.results(chosen.length))
      pieces.map { case (calls, results) =>
        val covered = (if (calls.start == 0) 0 else chosen(calls.start)) until (if (calls.end == chosen.length) count else chosen(calls.end))
        val positions = Array.fill(covered.size)(-1)
        calls.foreach(call => positions(chosen(call) - covered.start) = call - calls.start)
        (covered, new PickedVector(Types.stored(udf.result.dataType), results, positions))
      }
  }

  private def inTurn(results: Iterator[ColumnarBatch]): Iterator[(Range, ColumnVector)] = {
    var end = 0
    results.map { batch =>
      end += batch.numRows
      (end - batch.numRows until end, batch.column(0))
    }
  }

  def finish(): Iterator[Nothing] = batchCaller.finish() ++ rowCaller.finish()
}
