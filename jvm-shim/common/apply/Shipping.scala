package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.{Files, Paths}
import java.nio.file.attribute.FileTime
import java.util.UUID

import scala.collection.mutable

import org.apache.spark.SparkContext

/** What executors keep under a name: a job's bundle, a broadcast value, or per-worker state, which has no file. */
sealed abstract class Shipped(val name: String) extends Resource with Serializable

final class InJar(entry: String) extends Shipped(entry) {
  override def release(): Unit = ()
}

final class Added(added: String, @transient shipping: Shipping) extends Shipped(added) {
  override def release(): Unit = shipping.remove(name)
}

/** Adds private copies of files to the context, and takes them out again, which Spark has no call for. */
final class Shipping(context: SparkContext, staging: File, link: DriverLink, calls: Barrier) {

  private val workers = mutable.Map.empty[(File, FileTime), String]

  def stagingPath(): String = staged(s"${JobDirectories.Prefix}${UUID.randomUUID}").getPath

  def staged(name: String): File = new File(staging, name)

  /** Returns the name that executors know the file by. */
  def add(path: String): String = {
    val file = new File(path)
    context.addFile(file.toURI.toString)
    file.getName
  }

  /** Adds a copy of a separately built worker, once for each version of the file. */
  def addWorker(file: File): String = workers.synchronized {
    if (!file.isFile) throw new RefusedException(s"${WorkerKind.ExecutablesKey} names $file, which is not a file")
    workers.getOrElseUpdate(file -> Files.getLastModifiedTime(file.toPath), add(Files.copy(file.toPath, Paths.get(stagingPath())).toString))
  }

  def remove(name: String): Unit = if (!context.isStopped) {
    context.addedFiles.values.foreach(files => files --= files.keys.filter(_.endsWith("/" + name)).toList)
    deleteCopies(name, withBundle = false)
    // Tasks of any query that began before this still ask for the file, and fail without it.
    calls.afterRunning { () =>
      if (!context.isStopped) {
        Reflection.read[java.util.Map[String, File]](context.env.rpcEnv.fileServer, "files").remove(name)
        staged(name).delete()
        deleteCopies(name, withBundle = true)
      }
    }
  }

  private def deleteCopies(name: String, withBundle: Boolean): Unit = {
    JobDirectories.delete(name, withBundle)
    link.tellExecutors(name -> withBundle)
  }
}
