package org.apache.spark.sql.sparkbridge

import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** An iterator that can be refilled, so that one chunk writer serves a task's calls. */
final class Feed[T] extends Iterator[T] {
  var items: Iterator[T] = Iterator.empty

  override def hasNext: Boolean = items.hasNext
  override def next(): T = items.next()
}

/** A scalar function that is running in this task. It reads `arguments` only when it owes results. */
final class Caller(udf: Udf, arguments: ChunkWriter) {
  private lazy val layouts = Invocation.start(udf.function, udf.signature, arguments)
  private val types = Array(Types.stored(udf.result.dataType))
  private var started = false

  /** The results for the next `rows` rows of arguments. Each batch is valid until the next is asked for. */
  def results(rows: Int): Iterator[ColumnarBatch] = new Iterator[ColumnarBatch] {
    private var owed = rows

    override def hasNext: Boolean = owed > 0

    override def next(): ColumnarBatch = {
      started = true
      if (!layouts.hasNext) throw miscount
      val batch = layouts.next().toBatch(types)
      owed -= batch.numRows
      if (owed < 0) throw miscount
      batch
    }
  }

  /** Lets the function end, which frees its worker. Append it to the task's output. */
  def finish(): Iterator[Nothing] = if (started && layouts.hasNext) throw miscount else Iterator.empty

  private def miscount = new RustFunctionException(s"the function of $udf did not return one value for each row")
}

/** Calls a function with rows that hold its arguments, and copies each result into a row. */
final class RowCaller(udf: Udf, maxRows: Int) {
  private val feed = new Feed[InternalRow]
  private val caller = new Caller(udf, new RowChunkWriter(feed, RowCaller.columns(udf.arguments), true, maxRows))
  private val project = UnsafeProjection.create(RowCaller.columns(StructType(Seq(udf.result))))

  def results(arguments: Iterator[InternalRow], count: Int): Iterator[UnsafeRow] = {
    feed.items = arguments
    caller.results(count).flatMap(batch => Iterator.range(0, batch.numRows).map(row => project(batch.getRow(row)).copy()))
  }

  def finish(): Iterator[Nothing] = caller.finish()
}

object RowCaller {
  private val running = new ConcurrentHashMap[(TaskContext, Thread, Udf), RowCaller]

  def columns(schema: StructType): Seq[BoundReference] =
    schema.zipWithIndex.map { case (field, index) => BoundReference(index, Types.stored(field.dataType), nullable = true) }

  /** Calls a function for one row. A task's calls of one function share a worker. */
  def call(udf: Udf, arguments: UnsafeRow): UnsafeRow = {
    val key = (TaskContext.get(), Thread.currentThread, udf)
    Option(running.get(key)).getOrElse {
      val caller = new RowCaller(udf, 1)
      running.put(key, caller)
      key._1.addTaskCompletionListener[Unit](_ => running.remove(key))
      caller
    }.results(Iterator.single(arguments), 1).next()
  }
}
