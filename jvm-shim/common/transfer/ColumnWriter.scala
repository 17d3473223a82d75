package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.execution.vectorized.{Dictionary, OnHeapColumnVector, WritableColumnVector}
import org.apache.spark.sql.types.{DataType, Decimal, DecimalType}
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.types.UTF8String

/** Copies part of one vector into a chunk, in the encodings of `transfer/columns.rs`. */
abstract class ColumnWriter {
  def canRead(vector: ColumnVector): Boolean = true

  /** May stop early once the buffer passes `limit`. */
  def write(vector: ColumnVector, start: Int, count: Int, buffer: ChunkBuffer, limit: Long): Unit

  protected final def putHeader(encoding: Long, vector: ColumnVector, start: Int, count: Int, buffer: ChunkBuffer): Unit = {
    buffer.putWord(encoding)
    vector match {
      case _ if !vector.hasNull => buffer.putWord(0)
      // A column that a file lacks is null without its flags being set.
      case heap: OnHeapColumnVector if !heap.isAllNull =>
        buffer.putSection(Heap.nulls.get(heap), Heap.starts("byte") + start, count.toLong)
      case _ =>
        val flags = buffer.section(count.toLong)
        var row = 0
        while (row < count) {
          Platform.putByte(null, flags + row, if (vector.isNullAt(start + row)) 1.toByte else 0.toByte)
          row += 1
        }
    }
  }
}

object ColumnWriter {
  def of(dataType: DataType): Option[ColumnWriter] = Option(Types.stored(dataType) match {
    case decimal: DecimalType if decimal.precision > Decimal.MAX_LONG_DIGITS => new BytesWriter(decimal)
    case decimal: DecimalType => new FixedWriter(decimal, "decimal")
    case other =>
      Types.kindOf(other) match {
        case "string" | "binary" => new BytesWriter(other)
        case kind @ ("boolean" | "byte" | "short" | "float" | "double") => new FixedWriter(other, kind)
        case "integer" | "date" | "year_month" => new FixedWriter(other, "int")
        case "long" | "timestamp" | "timestamp_ntz" | "day_time" | "time" => new FixedWriter(other, "long")
        case _ => NestedWriter.of(other).orNull
      }
  })

  /** Like Spark's row writer, this does not trust a vector to give the scale that was asked for. */
  def decimalAt(vector: ColumnVector, row: Int, decimal: DecimalType): Decimal = {
    val value = vector.getDecimal(row, decimal.precision, decimal.scale)
    if (!value.changePrecision(decimal.precision, decimal.scale)) throw new ArithmeticException(s"$value does not fit ${decimal.sql}")
    value
  }
}

/** The arrays inside Spark's usual vectors, which its public methods only copy. */
private object Heap {
  private def field(name: String) = Reflection.field(classOf[OnHeapColumnVector], name)

  /** Where an array's elements begin. With compact object headers, that depends on their type. */
  val starts: Map[String, Long] = Map(
    "byte" -> Platform.BYTE_ARRAY_OFFSET, "short" -> Platform.SHORT_ARRAY_OFFSET, "int" -> Platform.INT_ARRAY_OFFSET,
    "long" -> Platform.LONG_ARRAY_OFFSET, "float" -> Platform.FLOAT_ARRAY_OFFSET, "double" -> Platform.DOUBLE_ARRAY_OFFSET
  ).map { case (kind, offset) => kind -> offset.toLong }
  val nulls: java.lang.reflect.Field = field("nulls")
  val arrays: Map[String, java.lang.reflect.Field] = starts.map { case (kind, _) => kind -> field(kind + "Data") }
  private val (offsetsField, lengthsField, dictionaryField) = (field("arrayOffsets"), field("arrayLengths"), field("dictionary"))

  def offsets(vector: OnHeapColumnVector): Array[Int] = offsetsField.get(vector).asInstanceOf[Array[Int]]
  def lengths(vector: OnHeapColumnVector): Array[Int] = lengthsField.get(vector).asInstanceOf[Array[Int]]
  def dictionary(vector: OnHeapColumnVector): Dictionary = dictionaryField.get(vector).asInstanceOf[Dictionary]
  def ids(vector: OnHeapColumnVector): Array[Int] = arrays("int").get(vector.getDictionaryIds).asInstanceOf[Array[Int]]
}

private final class FixedWriter(dataType: DataType, kind: String) extends ColumnWriter {
  /** Which of a heap vector's arrays holds this type. */
  private val storage = dataType match {
    case decimal: DecimalType => if (decimal.precision <= Decimal.MAX_INT_DIGITS) "int" else "long"
    case _ => if (kind == "boolean") "byte" else kind
  }
  private val width = Map("byte" -> 1L, "short" -> 2L, "int" -> 4L, "float" -> 4L).getOrElse(storage, 8L)
  private var ints = Array.emptyIntArray
  private var longs = Array.emptyLongArray

  override def write(vector: ColumnVector, start: Int, count: Int, buffer: ChunkBuffer, limit: Long): Unit = {
    putHeader(ChunkWriter.FixedWidth, vector, start, count, buffer)
    vector match {
      case heap: OnHeapColumnVector if !heap.isAllNull && !heap.hasDictionary =>
        buffer.putSection(Heap.arrays(storage).get(heap), Heap.starts(storage) + start * width, count * width)
      case heap: OnHeapColumnVector if !heap.hasNull && !heap.isAllNull && storage == "int" =>
        buffer.putSection(decodeInts(Heap.dictionary(heap), Heap.ids(heap), start, count), Heap.starts(storage), count * width)
      case heap: OnHeapColumnVector if !heap.hasNull && !heap.isAllNull && storage == "long" =>
        buffer.putSection(decodeLongs(Heap.dictionary(heap), Heap.ids(heap), start, count), Heap.starts(storage), count * width)
      case arrow: ArrowVector if kind != "boolean" =>
        val arrowWidth = if (kind == "decimal") 16L else width
        buffer.putSection(null, arrow.first + start * arrowWidth, count * arrowWidth)
      case _ => putEach(vector, start, count, buffer.section(count * width))
    }
  }

  private def decodeInts(dictionary: Dictionary, ids: Array[Int], start: Int, count: Int): Array[Int] = {
    if (ints.length < count) ints = new Array(count)
    val values = ints
    var row = 0
    while (row < count) {
      values(row) = dictionary.decodeToInt(ids(start + row))
      row += 1
    }
    values
  }

  private def decodeLongs(dictionary: Dictionary, ids: Array[Int], start: Int, count: Int): Array[Long] = {
    if (longs.length < count) longs = new Array(count)
    val values = longs
    var row = 0
    while (row < count) {
      values(row) = dictionary.decodeToLong(ids(start + row))
      row += 1
    }
    values
  }

  private def putEach(vector: ColumnVector, start: Int, count: Int, target: Long): Unit = {
    // The value's bits, of which the low `width` bytes are kept.
    val read: Int => Long = (dataType, if (vector.isInstanceOf[WritableColumnVector] && kind == "decimal") storage else kind) match {
      case (decimal: DecimalType, "decimal") => ColumnWriter.decimalAt(vector, _, decimal).toUnscaledLong
      case (_, "boolean") => row => if (vector.getBoolean(row)) 1L else 0L
      case (_, "byte") => vector.getByte(_).toLong
      case (_, "short") => vector.getShort(_).toLong
      case (_, "int") => vector.getInt(_).toLong
      case (_, "float") => row => java.lang.Float.floatToRawIntBits(vector.getFloat(row)).toLong
      case (_, "double") => row => java.lang.Double.doubleToRawLongBits(vector.getDouble(row))
      case _ => vector.getLong(_)
    }
    var row = 0
    while (row < count) {
      val bits = if (vector.isNullAt(start + row)) 0L else read(start + row)
      if (width == 8) Platform.putLong(null, target + row * 8L, bits)
      else if (width == 4) Platform.putInt(null, target + row * 4L, bits.toInt)
      else if (width == 2) Platform.putShort(null, target + row * 2L, bits.toShort)
      else Platform.putByte(null, target + row, bits.toByte)
      row += 1
    }
  }
}

/** Strings, binaries, and wide decimals as `BigInteger` bytes. */
private final class BytesWriter(dataType: DataType) extends ColumnWriter {
  private val isString = Types.kindOf(dataType) == "string"
  /** A length or a dictionary index for each row. */
  private var numbers = Array.emptyIntArray

  override def write(vector: ColumnVector, start: Int, count: Int, buffer: ChunkBuffer, limit: Long): Unit = {
    if (numbers.length < count) numbers = new Array(count)
    val written = vector match {
      case heap: OnHeapColumnVector if heap.isAllNull => false
      case heap: OnHeapColumnVector if heap.hasDictionary => putDictionary(heap, start, count, buffer)
      case heap: OnHeapColumnVector => putContiguous(heap, start, count, buffer)
      case arrow: ArrowVector => putArrow(arrow, start, count, buffer)
      case _ => false
    }
    if (!written) {
      putHeader(ChunkWriter.Bytes, vector, start, count, buffer)
      putValues(count, buffer, limit)(row => if (vector.isNullAt(start + row)) null else valueAt(vector, start + row))
    }
  }

  /** `UTF8String` serves as a view of any bytes. */
  private def valueAt(vector: ColumnVector, row: Int): UTF8String = dataType match {
    case _ if isString => vector.getUTF8String(row)
    case decimal: DecimalType if !vector.isInstanceOf[WritableColumnVector] =>
      UTF8String.fromBytes(ColumnWriter.decimalAt(vector, row, decimal).toJavaBigDecimal.unscaledValue.toByteArray)
    case _ => UTF8String.fromBytes(vector.getBinary(row))
  }

  private def putValues(count: Int, buffer: ChunkBuffer, limit: Long)(valueAt: Int => UTF8String): Unit = {
    // Offsets rather than addresses, because the buffer moves as it grows.
    val lengths = buffer.section(count * 4L) - buffer.address
    buffer.putWord(0)
    val data = buffer.size
    var index = 0
    while (index < count && buffer.size <= limit) {
      val value = valueAt(index)
      val length = if (value == null) 0 else value.numBytes
      if (length > 0) value.writeToMemory(null, buffer.append(length.toLong))
      Platform.putInt(null, buffer.address + lengths + index * 4L, length)
      index += 1
    }
    val bytes = buffer.size - data
    buffer.append(ChunkBuffer.padded(bytes) - bytes)
    Platform.putLong(null, buffer.address + data - 8, bytes)
  }

  private def putNumbers(count: Int, buffer: ChunkBuffer): Unit = buffer.putSection(numbers, Heap.starts("int"), count * 4L)

  /** Readers append values in row order, which makes one copy enough. */
  private def putContiguous(vector: OnHeapColumnVector, start: Int, count: Int, buffer: ChunkBuffer): Boolean = {
    val (offsets, lengths, mayBeNull) = (Heap.offsets(vector), Heap.lengths(vector), vector.hasNull)
    var (first, end, row) = (0, -1, 0)
    while (row < count) {
      val length = if (mayBeNull && vector.isNullAt(start + row)) 0 else lengths(start + row)
      if (length > 0) {
        if (end < 0) first = offsets(start + row) else if (offsets(start + row) != end) return false
        end = offsets(start + row) + length
      }
      numbers(row) = length
      row += 1
    }
    val bytes = math.max(end - first, 0).toLong
    bytes <= ChunkWriter.TargetBytes && {
      putHeader(ChunkWriter.Bytes, vector, start, count, buffer)
      putNumbers(count, buffer)
      buffer.putSection(Heap.arrays("byte").get(vector.arrayData), Heap.starts("byte") + first, bytes)
      true
    }
  }

  /** Worthwhile when rows outnumber entries. Long entries are left out, as they could expand past any limit. */
  private def putDictionary(vector: OnHeapColumnVector, start: Int, count: Int, buffer: ChunkBuffer): Boolean = {
    val (ids, dictionary, mayBeNull) = (Heap.ids(vector), Heap.dictionary(vector), vector.hasNull)
    var (entries, row) = (0, 0)
    while (row < count) {
      val id = if (mayBeNull && vector.isNullAt(start + row)) -1 else ids(start + row)
      entries = math.max(entries, id + 1)
      numbers(row) = id
      row += 1
    }
    entries <= count / 2 && {
      val values = Array.tabulate(entries)(id => UTF8String.fromBytes(dictionary.decodeToBinary(id)))
      values.forall(_.numBytes.toLong * count <= ChunkWriter.TargetBytes) && {
        putHeader(ChunkWriter.Dictionary, vector, start, count, buffer)
        putNumbers(count, buffer)
        putValues(entries, buffer, Long.MaxValue)(values(_))
        true
      }
    }
  }

  private def putArrow(vector: ArrowVector, start: Int, count: Int, buffer: ChunkBuffer): Boolean = {
    if (dataType.isInstanceOf[DecimalType]) {
      putHeader(ChunkWriter.FixedWidth, vector, start, count, buffer)
      buffer.putSection(null, vector.first + start * 16L, count * 16L)
    } else {
      var row = 0
      while (row < count) {
        numbers(row) = vector.lengthAt(start + row)
        row += 1
      }
      putHeader(ChunkWriter.Bytes, vector, start, count, buffer)
      putNumbers(count, buffer)
      buffer.putSection(null, vector.second + vector.offsetAt(start), (vector.offsetAt(start + count) - vector.offsetAt(start)).toLong)
    }
    true
  }
}
