package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.types.{ArrayType, DataType, MapType, StructType}
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.unsafe.Platform

/** Copies a struct, array or map as its nulls, its lengths if it has any, and then each child as a column. */
private final class NestedWriter(isStruct: Boolean, children: Array[ColumnWriter]) extends ColumnWriter {
  /** The rows of the children that are to be written. Those under a null struct are negative. */
  private var picks = Array.emptyIntArray

  /** Other vectors do not show where their elements lie. */
  override def canRead(vector: ColumnVector): Boolean = vector.isInstanceOf[WritableColumnVector] || vector.isInstanceOf[ArrowVector]

  override def write(vector: ColumnVector, start: Int, count: Int, buffer: ChunkBuffer, limit: Long): Unit = {
    putHeader(ChunkWriter.Nested, vector, start, count, buffer)
    val (source, rows) = vector match {
      case picked: PickedVector => (picked.source, picked.rows)
      case _ => (vector, null)
    }
    val lengths = buffer.section(if (isStruct) 0L else count * 4L)
    var (total, row) = (0, 0)
    while (row < count) {
      val own = if (vector.isNullAt(start + row)) -1 else if (rows == null) start + row else rows(start + row)
      val length = if (isStruct) 1 else if (own < 0) 0 else lengthAt(source, own)
      if (length > 0) pick(total, if (isStruct) own else offsetAt(source, own), length)
      if (!isStruct) Platform.putInt(null, lengths + row * 4L, length)
      total = Math.addExact(total, length)
      row += 1
    }
    val isRun = picksAreOneRun(total)
    for (index <- children.indices if total > 0 && buffer.size <= limit) {
      val child = source.getChild(index)
      if (isRun) children(index).write(child, picks(0), total, buffer, limit)
      else children(index).write(new PickedVector(child.dataType, child, picks), 0, total, buffer, limit)
    }
  }

  private def pick(position: Int, first: Int, length: Int): Unit = {
    if (picks.length - position < length) picks = java.util.Arrays.copyOf(picks, math.max(Math.addExact(position, length), picks.length * 2))
    var index = 0
    while (index < length) {
      picks(position + index) = first + index
      index += 1
    }
  }

  /** Parquet's reader leaves a gap for each null or empty array. */
  private def picksAreOneRun(total: Int): Boolean = {
    var index = 0
    while (index < total && picks(index) == picks(0) + index) index += 1
    index == total && total > 0 && picks(0) >= 0
  }

  private def offsetAt(vector: ColumnVector, row: Int): Int = vector match {
    case arrow: ArrowVector => arrow.offsetAt(row)
    case _ => vector.asInstanceOf[WritableColumnVector].getArrayOffset(row)
  }

  private def lengthAt(vector: ColumnVector, row: Int): Int = vector match {
    case arrow: ArrowVector => arrow.lengthAt(row)
    case _ => vector.asInstanceOf[WritableColumnVector].getArrayLength(row)
  }
}

object NestedWriter {
  def of(dataType: DataType): Option[ColumnWriter] = {
    val parts = dataType match {
      case array: ArrayType => Seq(array.elementType)
      case map: MapType => Seq(map.keyType, map.valueType)
      case struct: StructType => struct.map(_.dataType)
      case _ => Nil
    }
    val writers = parts.flatMap(ColumnWriter.of)
    if (parts.isEmpty || writers.size < parts.size) None else Some(new NestedWriter(dataType.isInstanceOf[StructType], writers.toArray))
  }
}
