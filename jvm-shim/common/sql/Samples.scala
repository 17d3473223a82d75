package org.apache.spark.sql.sparkbridge

import java.io.StringReader
import java.nio.{ByteBuffer, CharBuffer}
import java.nio.charset.Charset
import java.util.Locale

import scala.util.Try

import com.univocity.parsers.csv.{CsvParser, CsvParserSettings}
import org.apache.commons.io.ByteOrderMark
import org.apache.commons.io.input.BOMInputStream
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.execution.datasources.CodecStreams
import org.apache.spark.util.Utils

/** Reads the starts of files for `sql/saved`, from any file system and through any compression that Spark has. */
object Samples {
  private val TotalBytes = 4 << 20
  private val Marks = Seq(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
  private val MaxFiles = 16
  private val DetectedCharacters = 8192
  /** A smaller file is not worth splitting between tasks. */
  private val LargeBytes = 16L << 20

  def take(session: Session, path: String, options: Array[AnyRef]): Array[AnyRef] = {
    val settings = Bridge.pairs(options).map { case (name, value) => name.toLowerCase(Locale.ROOT) -> value }
    val listing = Bridge.pairs(options).filter { case (name, _) => !Set("encoding", "charset", "linesep")(name.toLowerCase(Locale.ROOT)) }
    val files = Reads.load(session, false, "text", null, listing.flatMap { case (name, value) => Seq(name, value) }.toArray[AnyRef], Array(path)).table.inputFiles.sorted
    val (hadoop, encoding) = (session.spark.sessionState.newHadoopConfWithOptions(Bridge.pairs(options)), settings.get("encoding").orElse(settings.get("charset")))
    val budget = TotalBytes / math.max(1, math.min(files.length, MaxFiles))
    files.iterator.map(file => new Path(new java.net.URI(file))).flatMap { file =>
      val marked = BOMInputStream.builder().setByteOrderMarks(Marks: _*).setInputStream(CodecStreams.createInputStream(hadoop, file)).get()
      val (bytes, mark) = Utils.tryWithResource(marked)(stream => (stream.readNBytes(budget), Option(stream.getBOMCharsetName)))
      val (name, isWhole) = (if (file.toUri.getScheme == "file") file.toUri.getPath else file.toString, bytes.length < budget)
      val all = decode(name, bytes, Charset.forName(mark.filter(_ != "UTF-8").orElse(encoding).getOrElse("UTF-8")), isWhole)
      val text = if (isWhole || !all.contains('\n')) all else all.take(all.lastIndexOf('\n') + 1)
      val isLarge = file.getFileSystem(hadoop).getFileStatus(file).getLen > LargeBytes
      Some(Array[AnyRef](name, text, Boolean.box(isWhole), mark.filter(_ != "UTF-8").map(_ => "UTF-16").orNull, Boolean.box(isLarge), separator(text)))
        .filter(_ => text.trim.nonEmpty).toList
    }.take(MaxFiles).toArray[AnyRef]
  }

  private def decode(file: String, bytes: Array[Byte], charset: Charset, isWhole: Boolean): String = {
    val text = CharBuffer.allocate(bytes.length)
    val isMalformed = charset.newDecoder.decode(ByteBuffer.wrap(bytes), text, isWhole).isError
    val decoded = text.flip().toString
    if (!isMalformed) decoded
    else throw new RefusedException(s"$file, line ${decoded.count(_ == '\n') + 1}: this is not $charset; set the option encoding, as to ISO-8859-1")
  }

  private def separator(text: String): String = Try {
    val settings = new CsvParserSettings
    settings.setDelimiterDetectionEnabled(true, ',', ';', '\t', '|')
    val parser = new CsvParser(settings)
    parser.beginParsing(new StringReader(text.take(DetectedCharacters)))
    try parser.getDetectedFormat.getDelimiterString finally parser.stopParsing()
  }.getOrElse("")
}
