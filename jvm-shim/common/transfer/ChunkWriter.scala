package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Expression, UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.Platform

/** Writes one partition as the chunks that `transfer/chunk.rs` describes. */
trait ChunkWriter {

  /**
   * Replaces the buffer's contents with the next chunk and returns its row count, or zero at the end. No
   * more than `wanted` rows are computed: under a `LIMIT`, a later row's error is not this query's.
   */
  def writeNext(buffer: ChunkBuffer, wanted: Long = Long.MaxValue): Int
}

object ChunkWriter {
  val InRows = 0L
  val FixedWidth = 1L
  val Bytes = 2L
  val Dictionary = 3L
  val Nested = 4L

  /** A chunk of several rows should not be larger. */
  val TargetBytes: Long = 16L << 20

  def putRow(buffer: ChunkBuffer, row: UnsafeRow): Unit =
    buffer.putSection(row.getBaseObject, row.getBaseOffset, row.getSizeInBytes.toLong)

  /** `partition` seeds any random values. */
  def projection(columns: Seq[Expression], partition: Int): UnsafeProjection = {
    val project = UnsafeProjection.create(columns)
    project.initialize(partition)
    project
  }
}

/** `columns` are bound to the input. `whole` says that they are all of its columns, in order. */
final class RowChunkWriter(rows: Iterator[InternalRow], columns: Seq[Expression], whole: Boolean, maxRows: Int, partition: Int = 0)
  extends ChunkWriter {

  private lazy val project = ChunkWriter.projection(columns, partition)

  override def writeNext(buffer: ChunkBuffer, wanted: Long): Int = {
    buffer.size = 0
    buffer.putWord(0)
    columns.foreach(_ => buffer.putWord(ChunkWriter.InRows))
    var count = 0
    while (count < maxRows && count < wanted && buffer.size < ChunkWriter.TargetBytes && rows.hasNext) {
      rows.next() match {
        case row: UnsafeRow if whole => ChunkWriter.putRow(buffer, row)
        case row => ChunkWriter.putRow(buffer, project(row))
      }
      count += 1
    }
    Platform.putLong(null, buffer.address, count.toLong)
    count
  }
}

/** Copies columns out of their vectors. Spark's own projection turns computed ones, and any that no writer can read, into rows. */
final class BatchChunkWriter(batches: Iterator[ColumnarBatch], columns: Seq[Expression], maxRows: Int, partition: Int = 0)
  extends ChunkWriter {

  private val writers = columns.map {
    // A projection that computes must never be replaced, since its random values would start again.
    case column: BoundReference => column.ordinal -> ColumnWriter.of(column.dataType).filter(!_.isInstanceOf[NestedWriter] || columns.forall(_.deterministic))
    case _ => -1 -> None
  }.toArray
  private var project: Option[UnsafeProjection] = _
  private var batch: ColumnarBatch = _
  /** The batch's rows that are still to be written. */
  private var start, end = 0

  override def writeNext(buffer: ChunkBuffer, wanted: Long): Int = {
    while (start == end) {
      if (!batches.hasNext) return 0
      batch = batches.next()
      start = 0
      end = batch.numRows
      chooseWriters()
    }
    var count = math.min(math.min(maxRows, end - start).toLong, wanted).toInt
    while (!write(buffer, count)) count /= 2
    start += count
    count
  }

  /** A column stays in rows from the first vector that its writer cannot read. */
  private def chooseWriters(): Unit = {
    for (index <- writers.indices) {
      val (ordinal, writer) = writers(index)
      if (writer.exists(!_.canRead(batch.column(ordinal)))) {
        writers(index) = ordinal -> None
        project = null
      }
    }
    if (project == null) {
      val inRows = columns.zip(writers).collect { case (column, (_, None)) => column }
      project = if (inRows.isEmpty) None else Some(ChunkWriter.projection(inRows, partition))
    }
  }

  /** Gives up on a chunk that is growing too large. */
  private def write(buffer: ChunkBuffer, count: Int): Boolean = {
    val limit = if (count == 1) Long.MaxValue else 4 * ChunkWriter.TargetBytes
    buffer.size = 0
    buffer.putWord(count.toLong)
    for ((ordinal, writer) <- writers if buffer.size <= limit) {
      writer.fold(buffer.putWord(ChunkWriter.InRows))(_.write(batch.column(ordinal), start, count, buffer, limit))
    }
    var row = if (project.isEmpty) count else 0
    while (row < count && buffer.size <= limit) {
      ChunkWriter.putRow(buffer, project.get(batch.getRow(start + row)))
      row += 1
    }
    buffer.size <= limit
  }
}
