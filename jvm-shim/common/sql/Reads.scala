package org.apache.spark.sql.sparkbridge

import scala.util.Try

import org.apache.hadoop.fs.Path

/** What `sql/reader.rs` calls. */
object Reads {
  def load(session: Session, streaming: Boolean, format: String, schema: String, options: Array[AnyRef], paths: Array[AnyRef]): Frame =
    session.frame {
      Bridge.texts(paths).foreach(refuseHiddenFile(session, _))
      Bridge.texts(paths) match {
        case all if !streaming => batchReader(session, format, schema, options).load(all: _*)
        case Nil => streamReader(session, format, schema, options).load()
        case List(path) => streamReader(session, format, schema, options).load(path)
        case _ => throw new RefusedException("a stream reads one path; use a glob, or the union of several streams")
      }
    }

  def table(session: Session, streaming: Boolean, format: String, schema: String, options: Array[AnyRef], name: String): Frame =
    session.frame {
      if (streaming) streamReader(session, format, schema, options).table(name) else batchReader(session, format, schema, options).table(name)
    }

  private def batchReader(session: Session, format: String, schema: String, options: Array[AnyRef]) = {
    val reader = session.spark.read.options(Bridge.pairs(options))
    Option(format).foreach(reader.format)
    Option(schema).fold(reader)(json => reader.schema(Types.fromJson(json)))
  }

  private def streamReader(session: Session, format: String, schema: String, options: Array[AnyRef]) = {
    val reader = session.spark.readStream.options(Bridge.pairs(options))
    Option(format).foreach(reader.format)
    Option(schema).fold(reader)(json => reader.schema(Types.fromJson(json)))
  }

  /** Spark would read such a file as having no rows. */
  private def refuseHiddenFile(session: Session, path: String): Unit = {
    val name = path.substring(path.lastIndexOf('/') + 1)
    def isFile = Try(new Path(path).getFileSystem(session.engine.context.hadoopConfiguration).getFileStatus(new Path(path)).isFile).getOrElse(false)
    if ((name.startsWith(".") || (name.startsWith("_") && !name.contains("="))) && isFile) {
      throw new RefusedException(s"Spark skips files whose names start with a dot or an underscore; rename $path")
    }
  }
}
