package org.apache.spark.sql.sparkbridge

import java.io.{BufferedInputStream, ByteArrayOutputStream, InputStream}

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileStatus
import org.apache.hadoop.mapreduce.Job
import org.apache.spark.TaskContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.{HadoopFileLinesReader, OutputWriterFactory, PartitionedFile, TextBasedFileFormat}
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{StringType, StructType}
import org.apache.spark.unsafe.types.UTF8String
import org.apache.spark.util.SerializableConfiguration

/**
 * Text with many lines to a row, for `sql/typed/dataset/lines.rs` to split. Spark's own reader spends longer
 * on each line than most functions do. A row is whole lines, of which the last may lack its ending.
 */
final case class LineBlocks() extends TextBasedFileFormat {
  override def inferSchema(spark: SparkSession, options: Map[String, String], files: Seq[FileStatus]): Option[StructType] =
    Some(new StructType().add("value", StringType))

  override def prepareWrite(spark: SparkSession, job: Job, options: Map[String, String], schema: StructType): OutputWriterFactory =
    throw new RefusedException("blocks of lines can only be read")

  override def buildReader(spark: SparkSession, data: StructType, partitions: StructType, required: StructType, filters: Seq[Filter],
      options: Map[String, String], hadoop: Configuration): PartitionedFile => Iterator[InternalRow] = {
    val shared = spark.sparkContext.broadcast(new SerializableConfiguration(hadoop))
    file => LineBlocks.read(file, shared.value.value).map(InternalRow(_))
  }
}

object LineBlocks {
  /** Which other names mean compression differs between Spark's versions, so those are left to it. */
  private val PlainName = """[^.]*|.*\.(txt|log|csv|tsv|json|jsonl|ndjson|xml|md|\d+)""".r.pattern
  private val BlockBytes = 32 << 10
  private val ByteOrderMark = UTF8String.fromBytes(Array(0xef, 0xbb, 0xbf).map(_.toByte))

  private def read(file: PartitionedFile, hadoop: Configuration): Iterator[UTF8String] = {
    def closedAtEnd[T <: AutoCloseable](source: T): T = {
      TaskContext.get().addTaskCompletionListener[Unit](_ => source.close())
      source
    }
    if (PlainName.matcher(file.toPath.getName).matches()) {
      val stream = closedAtEnd(file.toPath.getFileSystem(hadoop).open(file.toPath))
      stream.seek(math.max(file.start - 1, 0L))
      blocks(new BufferedInputStream(stream), file.start, file.start + file.length)
    } else closedAtEnd(new HadoopFileLinesReader(file, None, hadoop)).map(line => UTF8String.fromBytes(line.getBytes, 0, line.getLength))
  }

  /** The lines that begin from `start` until `end`. `input` is at the byte before `start`, if there is one. */
  private def blocks(input: InputStream, start: Long, end: Long): Iterator[UTF8String] = {
    var position = if (start == 0) 0L else start - 1 + throughLineEnd(input, 1).length
    Iterator.continually {
      val block = if (position < end) throughLineEnd(input, math.min(end - position, BlockBytes.toLong).toInt) else Array.emptyByteArray
      val skipped = if (position == 0 && UTF8String.fromBytes(block).startsWith(ByteOrderMark)) ByteOrderMark.numBytes else 0
      position += block.length
      // A task may read thousands of files.
      if (block.length == skipped) input.close()
      UTF8String.fromBytes(block, skipped, block.length - skipped)
    }.takeWhile(_.numBytes > 0)
  }

  /** Reads `count` bytes, and the rest of the line that the last of them is in. */
  private def throughLineEnd(input: InputStream, count: Int): Array[Byte] = {
    val bytes = new ByteArrayOutputStream(count + 256)
    bytes.write(input.readNBytes(count - 1))
    var last = 0
    while (last != '\n' && last != '\r' && { last = input.read(); last >= 0 }) bytes.write(last)
    if (last == '\r') {
      input.mark(1)
      if (input.read() == '\n') bytes.write('\n'.toInt) else input.reset()
    }
    bytes.toByteArray
  }
}
