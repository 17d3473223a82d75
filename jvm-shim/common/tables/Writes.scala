package org.apache.spark.sql.sparkbridge

import java.util.Locale

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.execution.datasources.{DataSource, FileFormat}
import org.apache.spark.util.HadoopFSUtils

/** Writes to paths and other data sources, for `sql/writer.rs`. */
object Writes {
  /** Those whose name is their files' extension. */
  private val Formats = Set("parquet", "orc", "json", "csv", "avro", "xml")
  private val StreamLog = "_spark_metadata"

  def writtenByStream(target: String): RefusedException = new RefusedException(
    s"a stream writes to $target, and readers see only the files in its log, $StreamLog; write these rows elsewhere")

  def save(frame: Frame, description: Array[AnyRef], path: String): Unit = {
    val write = new Write(description)
    if (write.mode == SaveMode.Overwrite && write.format.exists(_.equalsIgnoreCase("jdbc"))) JdbcOverwrites.save(frame.table, write)
    else {
      if (write.overwrites || write.mode == SaveMode.Append) Option(path).orElse(write.options.get("path")).foreach(checkLayout(frame.session.spark, write, _))
      val writer = write.writer(frame.table)
      if (write.mode == SaveMode.Overwrite && write.partitionColumns.nonEmpty) writer.option(Write.OverwriteMode, if (write.replaces) "static" else "dynamic")
      if (path == null) writer.save() else writer.save(path)
    }
  }

  /** In a directory with two layouts or formats, a reader misses or misreads some of the files. */
  private def checkLayout(spark: Compat.Spark, write: Write, path: String): Unit = {
    val conf = spark.sessionState.conf
    val name = write.format.getOrElse(conf.defaultDataSourceName)
    val format = name.toLowerCase(Locale.ROOT)
    val source = DataSource.lookupDataSource(name, conf)
    if (List(classOf[FileFormat], classOf[FileDataSourceV2]).exists(_.isAssignableFrom(source))) {
      val root = new Path(path)
      val files = root.getFileSystem(spark.sessionState.newHadoopConfWithOptions(write.options))
      def refuse(conflict: String) = throw new RefusedException(s"$path $conflict; write it as it is, or replace it all with SaveMode::Replace")
      val keepsFiles = write.mode == SaveMode.Append || write.partitionColumns.nonEmpty
      if (keepsFiles && files.exists(new Path(root, StreamLog))) throw writtenByStream(path)
      for ((columns, file) <- if (files.exists(root)) firstFile(files, root) else None) {
        if (!columns.corresponds(write.partitionColumns)(conf.resolver)) {
          refuse(s"is partitioned by [${columns.mkString(", ")}], and this write by [${write.partitionColumns.mkString(", ")}]")
        }
        for (found <- file.split('.').tail.find(Formats) if keepsFiles && Formats(format) && found != format) refuse(s"holds $found files, and this write is $format")
      }
    }
  }

  /** A file's name, after the partition columns on the way to it. */
  private def firstFile(files: FileSystem, directory: Path): Option[(List[String], String)] = {
    val entries = files.listStatus(directory).filterNot(entry => HadoopFSUtils.shouldFilterOutPathName(entry.getPath.getName))
    val partitions = entries.iterator.filter(entry => entry.isDirectory && entry.getPath.getName.contains('=')).map(_.getPath)
    partitions.map(partition => partition.getName.takeWhile(_ != '=') -> firstFile(files, partition))
      .collectFirst { case (column, Some((columns, file))) => (ExternalCatalogUtils.unescapePathName(column) :: columns, file) }
      .orElse(entries.find(_.isFile).map(file => (Nil, file.getPath.getName)))
  }
}
