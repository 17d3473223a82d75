package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.{Files, StandardCopyOption}
import java.util.Collections

import scala.collection.mutable

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.spark.SPARK_VERSION
import org.apache.spark.util.{ShutdownHookManager, Utils, VersionUtils}

/** Reads the indexes and files of the jars that `sql/packages/jar.rs` wrote. */
object Jars {
  private val Folder = "META-INF/sparkbridge"
  private val roots = mutable.Set.empty[File]

  private lazy val cleanUp = ShutdownHookManager.addShutdownHook { () =>
    WorkerPool.shutDown()
    synchronized(roots.foreach(JobDirectories.deleteAll))
  }

  def items(list: JsonNode): List[JsonNode] = List.tabulate(list.size)(list.get(_))

  def indexes(): List[JsonNode] = {
    val found = Collections.list(getClass.getClassLoader.getResources(s"$Folder/index.json"))
    // A jar can be on the class path twice.
    val indexes = List.tabulate(found.size)(index => Utils.tryWithResource(found.get(index).openStream())(new ObjectMapper().readTree(_))).distinct
    for (written <- indexes.map(_.get("spark").asText) if VersionUtils.majorMinorVersion(written) != VersionUtils.majorMinorVersion(SPARK_VERSION)) {
      throw new RefusedException(s"a sparkbridge jar was written with Spark $written, and this is $SPARK_VERSION; write it again with this Spark")
    }
    indexes
  }

  /** Puts a file where it would be had it been added to the context. */
  def extract(name: String): Unit = synchronized {
    val file = JobDirectories.bundle(name).getAbsoluteFile
    if (!file.exists) {
      require(cleanUp != null)
      roots += file.getParentFile
      file.getParentFile.mkdirs()
      val partial = File.createTempFile(name, ".copy", file.getParentFile)
      Utils.tryWithResource(getClass.getClassLoader.getResourceAsStream(s"$Folder/$name"))(Files.copy(_, partial.toPath, StandardCopyOption.REPLACE_EXISTING))
      partial.setExecutable(true)
      Files.move(partial.toPath, file.toPath, StandardCopyOption.ATOMIC_MOVE)
    }
  }
}
