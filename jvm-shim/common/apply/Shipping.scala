package org.apache.spark.sql.sparkbridge

import java.io.File
import java.util.UUID

import org.apache.spark.{SparkContext, SparkEnv, SparkFiles, TaskContext}
import org.apache.spark.util.Utils

/** A job's bundle, by the name of its added file. */
final class Job(val name: String, @transient shipping: Shipping) extends Resource with Serializable {
  override def release(): Unit = shipping.remove(name)
}

/** Adds private copies of files to the context, and takes them out again, which Spark has no call for. */
final class Shipping(context: SparkContext, staging: File, link: DriverLink, calls: Barrier) {

  def stagingPath(): String = new File(staging, s"${JobDirectories.Prefix}${UUID.randomUUID}").getPath

  /** Returns the name that executors know the file by. */
  def add(path: String): String = {
    val file = new File(path)
    context.addFile(file.toURI.toString)
    file.getName
  }

  def remove(name: String): Unit = if (!context.isStopped) {
    context.addedFiles.values.foreach(files => files --= files.keys.filter(_.endsWith("/" + name)).toList)
    deleteCopies(name)
    // Tasks of any query that began before this still ask for the file, and fail without it.
    calls.afterRunning { () =>
      if (!context.isStopped) {
        Reflection.read[java.util.Map[String, File]](context.env.rpcEnv.fileServer, "files").remove(name)
        new File(staging, name).delete()
        deleteCopies(name)
      }
    }
  }

  private def deleteCopies(name: String): Unit = {
    JobDirectories.delete(name)
    link.tellExecutors(JobDirectories.Delete(name))
  }
}

/** What shipped files become on an executor. `apply/job_dir.rs` unpacks a bundle beside itself. */
object JobDirectories {
  val Prefix = "sparkbridge-file-"
  private val users = new Leases[String]

  final case class Delete(name: String)

  def bundle(name: String): File = new File(SparkFiles.get(name))

  def holdDuring(task: TaskContext, name: String): Unit = users.holdDuring(task, name)

  def delete(name: String): Unit = {
    val env = SparkEnv.get
    val root = new File(SparkFiles.getRootDirectory())
    users.whenUnused(name) {
      deleteStartingWith(root, name)
      if (!ExecutorLink.inDriver) deleteDownloadCache(env, name)
    }
  }

  /** A standalone worker keeps its executors' directories after they end. */
  def deleteAll(): Unit = deleteStartingWith(new File(SparkFiles.getRootDirectory()), Prefix)

  /** Executors on one host share downloads through files named after the hash of their URL. */
  private def deleteDownloadCache(env: SparkEnv, name: String): Unit = {
    val url = s"${ExecutorLink.driverUrl}/files/$name"
    val cached = s"${url.hashCode}\\d{13}_(cache|lock)"
    for (root <- Utils.getOrCreateLocalRootDirs(env.conf); file <- list(new File(root)) if file.getName.matches(cached)) file.delete()
  }

  private def deleteStartingWith(folder: File, prefix: String): Unit =
    list(folder).filter(_.getName.startsWith(prefix)).foreach(file => Utils.tryLogNonFatalError(Utils.deleteRecursively(file)))

  private def list(folder: File): List[File] = Option(folder.listFiles).toList.flatMap(_.toList)
}
