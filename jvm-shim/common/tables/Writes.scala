package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.SaveMode

/** What `sql/writer.rs` calls. */
object Writes {
  def save(frame: Frame, format: String, mode: String, options: Array[AnyRef], partitionColumns: Array[AnyRef], path: String): Unit = {
    val writer = frame.table.write.mode(SaveMode.valueOf(mode)).options(Bridge.pairs(options))
    Option(format).foreach(writer.format)
    if (partitionColumns.nonEmpty) writer.partitionBy(Bridge.texts(partitionColumns): _*)
    if (path == null) writer.save() else writer.save(path)
  }
}
