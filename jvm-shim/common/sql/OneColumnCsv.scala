package org.apache.spark.sql.sparkbridge

import com.univocity.parsers.csv.CsvParserSettings
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.hadoop.mapreduce.Job
import org.apache.spark.TaskContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.csv.{CSVHeaderChecker, CSVOptions, UnivocityParser}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.csv.{CSVDataSource, CSVFileFormat}
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/** Spark's CSV reader, except that an empty line is a row. That is how a null is written in a file's only column. */
final class OneColumnCsv extends TextBasedFileFormat {
  private val csv = new CSVFileFormat()

  override def toString: String = "CSV"

  override def isSplitable(spark: SparkSession, options: Map[String, String], path: Path): Boolean = csv.isSplitable(spark, options, path)

  override def inferSchema(spark: SparkSession, options: Map[String, String], files: Seq[FileStatus]): Option[StructType] =
    csv.inferSchema(spark, options, files)

  override def prepareWrite(spark: SparkSession, job: Job, options: Map[String, String], schema: StructType): OutputWriterFactory =
    csv.prepareWrite(spark, job, options, schema)

  override def buildReader(
      spark: SparkSession, dataSchema: StructType, partitionSchema: StructType, requiredSchema: StructType,
      filters: Seq[Filter], options: Map[String, String], hadoop: Configuration): PartitionedFile => Iterator[InternalRow] = {
    val (shared, conf) = (spark.sparkContext.broadcast(new SerializableConfiguration(hadoop)), spark.sessionState.conf)
    val settings = new OneColumnCsv.Options(options, conf.sessionLocalTimeZone, conf.columnNameOfCorruptRecord)
    file => {
      def cells(schema: StructType) = StructType(schema.filterNot(_.name == settings.columnNameOfCorruptRecord))
      val parser = new UnivocityParser(cells(dataSchema), cells(requiredSchema), settings)
      val header = new CSVHeaderChecker(cells(dataSchema), settings, s"CSV file: ${file.urlEncodedPath}", file.start == 0)
      if (settings.multiLine) CSVDataSource(settings).readFile(shared.value.value, file, parser, header, requiredSchema)
      else {
        val lines = new HadoopFileLinesReader(file, settings.lineSeparatorInRead, shared.value.value)
        TaskContext.get().addTaskCompletionListener[Unit](_ => lines.close())
        // Spark would drop these lines before the parser saw them.
        def visible(line: String) =
          if (line.trim.nonEmpty) line else s"${settings.quote}${if (line.isEmpty) settings.nullValue else line}${settings.quote}"
        val texts = lines.map(line => visible(new String(line.getBytes, 0, line.getLength, settings.charset)))
        UnivocityParser.parseIterator(texts, parser, header, requiredSchema)
      }
    }
  }
}

object OneColumnCsv {
  private final class Options(options: Map[String, String], zone: String, corruptColumn: String)
      extends CSVOptions(options, false, zone, corruptColumn) {
    override def asParserSettings: CsvParserSettings = {
      val settings = super.asParserSettings
      settings.setSkipEmptyLines(false)
      settings
    }
  }
}
