package org.apache.spark.sql.sparkbridge

import java.util.concurrent.atomic.AtomicReference

import scala.collection.mutable

import org.apache.spark.rdd.InputFileBlockHolder
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow

/**
 * Copies rows into blocks that each make one batch.
 *
 * `input_file_name()` reports the file that the scan is in, which reading ahead would change. So a block holds
 * rows of one file, and that file is current while the block is in use.
 */
final class RowBlocks(rows: Iterator[InternalRow], maxRows: Int) extends Iterator[mutable.ArrayBuffer[InternalRow]] {
  private val holder = Reflection.read[ThreadLocal[AtomicReference[AnyRef]]](InputFileBlockHolder, "inputBlock")
  private var scanned = file.get

  /** A scan replaces it when it starts and ends. */
  private def file = holder.get

  override def hasNext: Boolean = {
    file.set(scanned)
    try rows.hasNext finally scanned = file.get
  }

  override def next(): mutable.ArrayBuffer[InternalRow] = {
    if (!hasNext) throw new NoSuchElementException
    val (block, own) = (mutable.ArrayBuffer.empty[InternalRow], scanned)
    var bytes = 0L
    while (block.size < maxRows && bytes < ChunkWriter.TargetBytes && rows.hasNext && (file.get eq own)) {
      block += rows.next().copy()
      bytes += (block.last match {
        case row: UnsafeRow => row.getSizeInBytes
        case row => row.numFields * 8
      })
    }
    scanned = file.getAndSet(own)
    block
  }
}
