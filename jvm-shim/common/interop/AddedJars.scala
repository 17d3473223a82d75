package org.apache.spark.sql.sparkbridge

import java.io.{File, IOException}
import java.net.URI
import java.nio.file.{Files, Path}
import java.util.UUID
import java.util.jar.JarFile

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.util.Utils

/** The jars and Python modules that were added to a running context. Neither can be replaced there. */
final class AddedJars(staging: File) {
  /** The private copies that Spark serves, by where they came from. Deleting a served file breaks every later query. */
  private val copies = mutable.Map.empty[String, Path]

  /** Returns the copy, unless Spark finds the jars by itself. */
  def add(session: Session, location: String): Option[Path] = synchronized {
    val context = session.engine.context
    def load(url: String) = session.spark.sessionState.resourceLoader.addJar(url)
    def addLocal(source: String, jar: File) = {
      if (!jar.isFile) throw new RefusedException(s"there is no jar at $source")
      try new JarFile(jar).close() catch { case error: IOException => throw new RefusedException(s"$source is no jar: ${error.getMessage}") }
      Some(copyOnce(source, jar.toPath, s"${UUID.randomUUID}.jar")(copy => load(copy.toUri.toString)))
    }
    Try(new URI(location).getScheme).toOption.flatMap(Option(_)) match {
      case None => addLocal(new File(location).getAbsolutePath, new File(location))
      case Some("file") => addLocal(new URI(location).getPath, new File(new URI(location).getPath))
      case Some("ivy" | "local") =>
        load(location)
        None
      case _ =>
        // The driver's class loader reads few kinds of URL.
        val download = Utils.doFetchFile(location, staging, s"${UUID.randomUUID}.download", context.conf, context.hadoopConfiguration)
        try addLocal(location, download) finally download.delete()
    }
  }

  /** Executors know a module by its file's name alone. */
  def pythonModule(path: String): String = synchronized {
    val name = new File(path).getName
    copyOnce(name, new File(path).toPath, name)(_ => ()).toString
  }

  private def copyOnce(source: String, file: Path, name: String)(load: Path => Unit): Path = {
    val isJar = name.endsWith(".jar")
    val candidates = if (isJar) copies.values else copies.get(source).toList
    val copy = candidates.find(Files.mismatch(_, file) < 0).getOrElse {
      if (copies.contains(source)) {
        throw new RefusedException(s"$source has changed since it was added, and Spark keeps the old code; stop the session and connect again")
      }
      val copy = Files.copy(file, new File(staging, name).toPath)
      load(copy)
      copy
    }
    copies.getOrElseUpdate(source, copy)
    copy
  }
}
