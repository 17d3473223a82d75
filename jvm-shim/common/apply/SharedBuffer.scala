package org.apache.spark.sql.sparkbridge

import java.io.{File, IOException}
import java.nio.{Buffer, ByteBuffer, MappedByteBuffer}
import java.nio.channels.FileChannel
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path, StandardOpenOption}

import org.apache.spark.storage.StorageUtils
import org.apache.spark.unsafe.Platform
import org.apache.spark.util.Utils

/** A buffer in a file that a worker maps too. It grows by moving to a new file. */
final class SharedBuffer(scratch: File) extends ChunkBuffer {
  private var mapping: Option[(Path, MappedByteBuffer)] = None
  private var announced = true

  def mappedBytes: Long = capacity

  /** The file's path, if the worker has not been told it yet. */
  def takeNewPath(): Option[Array[Byte]] =
    try mapping.filter(_ => !announced).map(_._1.toString.getBytes(UTF_8))
    finally announced = true

  override protected def moveTo(bytes: Long): Unit = {
    val next =
      try SharedBuffer.map(new File("/dev/shm"), bytes)
      catch { case _: IOException => SharedBuffer.map(scratch, bytes) }
    val address = SharedBuffer.addressField.getLong(next._2)
    Platform.copyMemory(null, base, null, address, size)
    unmap()
    mapping = Some(next)
    base = address
    announced = false
  }

  private def unmap(): Unit = mapping.foreach { case (path, memory) =>
    StorageUtils.dispose(memory)
    Files.deleteIfExists(path)
  }

  override def close(): Unit = {
    unmap()
    mapping = None
    capacity = 0
    size = 0
  }
}

object SharedBuffer {
  private val addressField = Reflection.field(classOf[Buffer], "address")

  private def map(directory: File, bytes: Long): (Path, MappedByteBuffer) = {
    // Readable by its owner only.
    val path = Files.createTempFile(directory.toPath, "sparkbridge-", ".batch")
    try Utils.tryWithResource(FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) { file =>
      // Writing claims the space now. In a sparse file, running out of it later would be a SIGBUS.
      // The worker takes the file's length for the buffer's, so it must be exact.
      val zeros = new Array[Byte](64 << 10)
      while (file.position < bytes) file.write(ByteBuffer.wrap(zeros, 0, math.min(zeros.length.toLong, bytes - file.position).toInt))
      path -> file.map(FileChannel.MapMode.READ_WRITE, 0, bytes)
    } catch {
      case error: IOException =>
        Files.deleteIfExists(path)
        throw error
    }
  }
}
