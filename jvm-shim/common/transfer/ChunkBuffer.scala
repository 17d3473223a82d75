package org.apache.spark.sql.sparkbridge

import org.apache.spark.unsafe.Platform

/** Native memory that grows as it is written. All of it is initialised, so Rust may read any of it. */
abstract class ChunkBuffer extends java.io.Closeable {
  protected var base = 0L
  protected var capacity = 0L
  var size = 0L

  /** Moves to a zeroed block of `bytes` that starts with the present contents, and sets `base`. */
  protected def moveTo(bytes: Long): Unit

  final def address: Long = base

  /** Extends the buffer, and returns the address of the new part. Earlier addresses become invalid. */
  final def append(bytes: Long): Long = {
    val start = size
    if (start + bytes > capacity) grow(start + bytes)
    size = start + bytes
    base + start
  }

  private def grow(needed: Long): Unit = {
    if (needed > ChunkBuffer.MaxBytes) throw new RefusedException("a single row passes the limit of 2 GiB")
    val bytes = math.min(math.max(needed + needed / 2, ChunkBuffer.MinBytes), ChunkBuffer.MaxBytes)
    moveTo(bytes)
    capacity = bytes
  }

  final def putWord(word: Long): Unit = Platform.putLong(null, append(8), word)

  /** Adds a section's length and padding, and returns the address to write its bytes to. */
  final def section(bytes: Long): Long = {
    val start = append(8 + ChunkBuffer.padded(bytes))
    Platform.putLong(null, start, bytes)
    start + 8
  }

  final def putSection(source: AnyRef, offset: Long, bytes: Long): Unit =
    Platform.copyMemory(source, offset, null, section(bytes), bytes)

  final def toBytes: Array[Byte] = {
    val bytes = new Array[Byte](size.toInt)
    Platform.copyMemory(null, base, bytes, Platform.BYTE_ARRAY_OFFSET.toLong, size)
    bytes
  }

  final def setBytes(bytes: Array[Byte]): Unit = {
    size = 0
    Platform.copyMemory(bytes, Platform.BYTE_ARRAY_OFFSET.toLong, null, append(bytes.length.toLong), bytes.length.toLong)
  }
}

object ChunkBuffer {
  private val MinBytes = 64L << 10
  private val MaxBytes = Int.MaxValue - 64L

  def padded(bytes: Long): Long = (bytes + 7) & ~7L
}

final class PrivateBuffer extends ChunkBuffer {
  override protected def moveTo(bytes: Long): Unit = {
    base = if (base == 0) Platform.allocateMemory(bytes) else Platform.reallocateMemory(base, size, bytes)
    Platform.setMemory(base + size, 0.toByte, bytes - size)
  }

  override def close(): Unit = {
    Platform.freeMemory(base)
    base = 0
    capacity = 0
    size = 0
  }
}
