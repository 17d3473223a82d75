package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.{DataFrameWriter, Row, SaveMode}

/** Reads the description that `sql/writer.rs` sends. */
final class Write(description: Array[AnyRef]) {
  private def list(position: Int) = description(position).asInstanceOf[Array[AnyRef]]

  val format: Option[String] = Option(description(0).asInstanceOf[String])
  /** Whether all of the target goes, which is what Spark means by overwriting. */
  val replaces: Boolean = description(1) == "Replace"
  val mode: SaveMode = if (replaces) SaveMode.Overwrite else SaveMode.valueOf(description(1).asInstanceOf[String])
  val overwrites: Boolean = mode == SaveMode.Overwrite && !replaces
  val options: CaseInsensitiveMap[String] = CaseInsensitiveMap(Bridge.pairs(list(2)))
  val partitionColumns: List[String] = Bridge.texts(list(3))
  val buckets: Option[Int] = Option(description(4)).map(count => Bridge.toInt(count.asInstanceOf[Long]))
  val bucketColumns: List[String] = Bridge.texts(list(5))
  val sortColumns: List[String] = Bridge.texts(list(6))

  if (buckets.nonEmpty && bucketColumns.isEmpty) throw new RefusedException("bucket_by needs at least one column")
  if (mode == SaveMode.Overwrite && options.get(Write.OverwriteMode).exists(!_.equalsIgnoreCase(if (replaces) "static" else "dynamic"))) {
    throw new RefusedException(
      s"the option ${Write.OverwriteMode} contradicts the mode: SaveMode::Overwrite replaces the partitions in the frame, and SaveMode::Replace all")
  }

  def writer(table: Compat.Table): DataFrameWriter[Row] = {
    val writer = table.write.mode(mode).options(options.originalMap)
    format.foreach(writer.format)
    if (partitionColumns.nonEmpty) writer.partitionBy(partitionColumns: _*)
    buckets.foreach(writer.bucketBy(_, bucketColumns.head, bucketColumns.tail: _*))
    if (sortColumns.nonEmpty) writer.sortBy(sortColumns.head, sortColumns.tail: _*)
    writer
  }
}

object Write {
  val OverwriteMode = "partitionOverwriteMode"
}
