package org.apache.spark.sql.sparkbridge

import java.math.{BigDecimal, BigInteger}
import java.nio.{ByteBuffer, ByteOrder}

import org.apache.spark.sql.execution.vectorized.ConstantColumnVector
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarBatch, ColumnarMap}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/** The words of `transfer/layout.rs`, whose addresses count from `base`. */
final class Layout private (word: Int => Long, base: Long) {
  private var position = 0

  def next(): Long = {
    position += 1
    word(position - 1)
  }

  def nextAddress(): Long = base + next()

  /** `types` must hold no user-defined type. */
  def toBatch(types: Array[DataType]): ColumnarBatch = {
    val rows = next().toInt
    new ColumnarBatch(types.map(new ArrowVector(_, this): ColumnVector), rows)
  }
}

object Layout {
  def inPlace(words: Array[Long]): Layout = new Layout(words(_), 0)

  def packed(address: Long): Layout = new Layout(index => Platform.getLong(null, address + index * 8L), address)
}

/**
 * Reads an Arrow array in Rust's memory, in place. As with Spark's own vectors, it is valid until the next
 * batch is asked for. One final class serves every type, so generated code calls it without dispatch.
 */
final class ArrowVector(dataType: DataType, layout: Layout) extends ColumnVector(dataType) {
  private[this] val kind = Types.kindOf(dataType)
  layout.next() // The length, which the batch or the parent's offsets already give.
  private[this] val nullCount = layout.next().toInt
  private[this] val validity = layout.nextAddress()
  private[this] val firstValidityBit = layout.next().toInt
  /** The values' address, or the offsets'. */
  val first: Long = layout.nextAddress()
  /** The bytes' address, or a boolean array's first bit. */
  val second: Long = if (kind == "boolean") layout.next() else layout.nextAddress()
  private[this] val allNull = kind == "null"
  private[this] val firstOffset = if (ArrowVector.KindsWithOffsets(kind)) Platform.getInt(null, first) else 0
  private[this] val children: Array[ColumnVector] = (dataType match {
    case array: ArrayType => Seq(array.elementType)
    case map: MapType => Seq(map.keyType, map.valueType)
    case struct: StructType => struct.map(_.dataType)
    case _ if kind == "variant" => Seq(BinaryType, BinaryType)
    case _ if kind == "geospatial" => Seq(IntegerType, BinaryType)
    case _ => Nil
  }).map(new ArrowVector(_, layout)).toArray

  private def bit(address: Long, index: Int): Boolean = (Platform.getByte(null, address + (index >>> 3)) >> (index & 7) & 1) != 0

  def offsetAt(row: Int): Int = Platform.getInt(null, first + row * 4L) - firstOffset
  def lengthAt(row: Int): Int = Platform.getInt(null, first + row * 4L + 4) - Platform.getInt(null, first + row * 4L)

  override def close(): Unit = ()
  override def hasNull: Boolean = nullCount > 0 || allNull
  override def numNulls: Int = nullCount
  override def isNullAt(row: Int): Boolean = if (nullCount == 0) allNull else !bit(validity, firstValidityBit + row)
  override def getBoolean(row: Int): Boolean = bit(first, second.toInt + row)
  override def getByte(row: Int): Byte = Platform.getByte(null, first + row)
  override def getShort(row: Int): Short = Platform.getShort(null, first + row * 2L)
  override def getInt(row: Int): Int = Platform.getInt(null, first + row * 4L)
  override def getLong(row: Int): Long = Platform.getLong(null, first + row * 8L)
  override def getFloat(row: Int): Float = Platform.getFloat(null, first + row * 4L)
  override def getDouble(row: Int): Double = Platform.getDouble(null, first + row * 8L)

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromAddress(null, second + offsetAt(row), lengthAt(row))

  override def getBinary(row: Int): Array[Byte] =
    if (isNullAt(row)) null else if (children.isEmpty) getUTF8String(row).getBytes else geospatialAt(row)

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal = {
    val low = Platform.getLong(null, first + row * 16L)
    if (isNullAt(row)) null
    else if (precision <= Decimal.MAX_LONG_DIGITS) Decimal.createUnsafe(low, precision, scale)
    else wideDecimal(Platform.getLong(null, first + row * 16L + 8), low, precision, scale)
  }

  private def wideDecimal(high: Long, low: Long, precision: Int, scale: Int): Decimal = {
    val value =
      if (high == low >> 63) BigDecimal.valueOf(low, scale)
      else new BigDecimal(new BigInteger(ByteBuffer.allocate(16).putLong(high).putLong(low).array), scale)
    Decimal(value, precision, scale)
  }

  override def getArray(row: Int): ColumnarArray =
    if (isNullAt(row)) null else new ColumnarArray(children(0), offsetAt(row), lengthAt(row))

  override def getMap(row: Int): ColumnarMap =
    if (isNullAt(row)) null else new ColumnarMap(children(0), children(1), offsetAt(row), lengthAt(row))

  override def getChild(ordinal: Int): ColumnVector = if (children.isEmpty) new Part(this, ordinal, kind == "calendar") else children(ordinal)

  /** Spark stores the SRID and then the well-known binary. */
  private def geospatialAt(row: Int): Array[Byte] = {
    val (srid, wkb) = (children(0).getInt(row), children(1).getBinary(row))
    if (!Reflection.call[Boolean](dataType, "isMixedSrid") && srid != Reflection.call[Int](dataType, "srid")) {
      throw new RefusedException(s"a value with SRID $srid does not fit the type ${dataType.sql}")
    }
    ByteBuffer.allocate(4 + wkb.length).order(ByteOrder.LITTLE_ENDIAN).putInt(srid).put(wkb).array
  }
}

object ArrowVector {
  private val KindsWithOffsets = Set("string", "binary", "array", "map")

  private val WellSupportedKinds =
    Set("boolean", "byte", "short", "integer", "long", "float", "double", "decimal", "binary", "date", "timestamp")

  /**
   * Whether Spark's operators can read this type straight from vectors. Its views of arrays and structs in
   * vectors know only the older types, so plans get the others as rows.
   */
  def readableInPlace(dataType: DataType, nested: Boolean = false): Boolean = dataType match {
    case _: UserDefinedType[_] => false
    case array: ArrayType => readableInPlace(array.elementType, nested = true)
    case map: MapType => readableInPlace(map.keyType, nested = true) && readableInPlace(map.valueType, nested = true)
    case struct: StructType => struct.forall(field => readableInPlace(field.dataType, nested = true))
    case other => !nested || other == StringType || WellSupportedKinds(Types.kindOf(other))
  }
}

/**
 * Spark reads two flat Arrow types through child vectors: a calendar interval as `int` months, `int` days
 * and `long` microseconds, and a nanosecond timestamp as `long` microseconds and `short` nanoseconds.
 */
private final class Part(whole: ArrowVector, ordinal: Int, isInterval: Boolean) extends ConstantColumnVector(0, LongType) {
  override def getInt(row: Int): Int = whole.getInt(row * 4 + ordinal)
  override def getLong(row: Int): Long = Math.floorDiv(whole.getLong(if (isInterval) row * 2 + 1 else row), 1000L)
  override def getShort(row: Int): Short = Math.floorMod(whole.getLong(row), 1000L).toShort
}
