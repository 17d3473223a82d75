package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.types.{DataType, Decimal}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarMap}
import org.apache.spark.unsafe.types.UTF8String

/** A view of the given `rows` of `source`. A negative one stands for null, and if all are, `source` may be null. */
final class PickedVector(dataType: DataType, val source: ColumnVector, val rows: Array[Int]) extends ColumnVector(dataType) {
  override def close(): Unit = ()
  override def hasNull: Boolean = true
  override def numNulls: Int = rows.indices.count(isNullAt)
  override def isNullAt(row: Int): Boolean = rows(row) < 0 || source.isNullAt(rows(row))
  override def getBoolean(row: Int): Boolean = rows(row) >= 0 && source.getBoolean(rows(row))
  override def getByte(row: Int): Byte = if (rows(row) < 0) 0 else source.getByte(rows(row))
  override def getShort(row: Int): Short = if (rows(row) < 0) 0 else source.getShort(rows(row))
  override def getInt(row: Int): Int = if (rows(row) < 0) 0 else source.getInt(rows(row))
  override def getLong(row: Int): Long = if (rows(row) < 0) 0 else source.getLong(rows(row))
  override def getFloat(row: Int): Float = if (rows(row) < 0) 0 else source.getFloat(rows(row))
  override def getDouble(row: Int): Double = if (rows(row) < 0) 0 else source.getDouble(rows(row))
  override def getUTF8String(row: Int): UTF8String = if (rows(row) < 0) null else source.getUTF8String(rows(row))
  override def getBinary(row: Int): Array[Byte] = if (rows(row) < 0) null else source.getBinary(rows(row))
  override def getArray(row: Int): ColumnarArray = if (rows(row) < 0) null else source.getArray(rows(row))
  override def getMap(row: Int): ColumnarMap = if (rows(row) < 0) null else source.getMap(rows(row))

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (rows(row) < 0) null else source.getDecimal(rows(row), precision, scale)

  override def getChild(ordinal: Int): ColumnVector = {
    val child = source.getChild(ordinal)
    new PickedVector(child.dataType, child, rows)
  }
}
