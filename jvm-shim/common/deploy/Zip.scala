package org.apache.spark.deploy.sparkbridge

import java.nio.file.{FileSystems, FileVisitOption, Files, Path, StandardCopyOption}

import org.apache.spark.util.Utils

/** Zip files as directories. Java refuses one with a `..` in a name. */
object Zip {
  def read[T](file: Path)(use: Path => T): T = open(file, "create" -> "false")(use)

  /** Entries wait in temporary files, since they may be larger than the heap. */
  def write[T](file: Path)(fill: Path => T): T = open(file, "create" -> "true")(fill)

  private def open[T](file: Path, option: (String, String))(use: Path => T): T = {
    val options = java.util.Map.of[String, AnyRef](option._1, option._2, "useTempFile", java.lang.Boolean.TRUE)
    Utils.tryWithResource(FileSystems.newFileSystem(file, options))(zip => use(zip.getPath("/")))
  }

  def copyTree(source: Path, target: Path): Unit = if (Files.exists(source)) {
    val entries = Files.walk(source, FileVisitOption.FOLLOW_LINKS)
    try entries.forEach { entry =>
      val copy = target.resolve(source.relativize(entry).toString).normalize
      require(copy.startsWith(target.normalize), s"$entry leads out of its directory")
      if (Files.isDirectory(entry)) Files.createDirectories(copy)
      else if (Files.isRegularFile(entry)) Files.copy(entry, copy, StandardCopyOption.REPLACE_EXISTING)
    } finally entries.close()
  }
}
