package org.apache.spark.sql.sparkbridge

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, BindReferences, Expression, UnsafeProjection, UnsafeRow}
import org.apache.spark.unsafe.Platform
import org.apache.spark.util.Utils

/** The first of `rows`, up to about `maxBytes`, as chunks. Each is let go as it is read. */
private final class HeldRows(rows: Iterator[InternalRow], schema: Seq[Attribute], maxRows: Int, maxBytes: Long) extends ChunkWriter {
  private val held = mutable.Queue.empty[Array[Byte]]
  private lazy val project = UnsafeProjection.create(schema, schema)

  Utils.tryWithResource(new PrivateBuffer) { buffer =>
    val (writer, task) = (new RowChunkWriter(rows, BindReferences.bindReferences(schema: Seq[Expression], schema), true, maxRows), TaskContext.get())
    var bytes = 0L
    while (bytes < maxBytes && writer.writeNext(buffer) > 0) {
      task.killTaskIfInterrupted()
      held.enqueue(buffer.toBytes)
      bytes += buffer.size
    }
  }

  def toUnsafe(row: InternalRow): UnsafeRow = row match {
    case unsafe: UnsafeRow => unsafe
    case _ => project(row)
  }

  private def word(chunk: Array[Byte], position: Long): Int = Platform.getLong(chunk, Platform.BYTE_ARRAY_OFFSET + position).toInt

  override def writeNext(buffer: ChunkBuffer, wanted: Long): Int = if (held.isEmpty) 0 else {
    buffer.setBytes(held.head)
    word(held.dequeue(), 0)
  }

  def drain(): Iterator[UnsafeRow] = Iterator.fill(held.size)(held.dequeue()).flatMap { chunk =>
    var position = 8L + 8L * schema.size
    Iterator.fill(word(chunk, 0)) {
      val (row, size) = (new UnsafeRow(schema.size), word(chunk, position))
      row.pointTo(chunk, Platform.BYTE_ARRAY_OFFSET + position + 8, size)
      position += 8 + ChunkBuffer.padded(size.toLong)
      row
    }
  }
}
