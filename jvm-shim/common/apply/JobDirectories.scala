package org.apache.spark.sql.sparkbridge

import java.io.File

import org.apache.commons.io.FileUtils
import org.apache.spark.{SparkEnv, SparkFiles}
import org.apache.spark.util.Utils

/** What shipped files become on an executor. `apply/job_dir.rs` unpacks a bundle beside itself. */
object JobDirectories {
  val Prefix = "sparkbridge-file-"
  val users = new Leases[String]

  def bundle(name: String): File = new File(SparkFiles.get(name))

  def delete(name: String, withBundle: Boolean): Unit = {
    val (env, root) = (SparkEnv.get, bundle(name).getParentFile)
    users.whenUnused(name) {
      WorkerPool.release(name)
      DirectRun.forget(name)
      deleteStartingWith(root, if (withBundle) name else name + ".")
      if (withBundle && !ExecutorLink.inDriver) deleteDownloadCache(env, name)
    }
  }

  /** A standalone worker keeps its executors' directories after they end. */
  def deleteAll(root: File): Unit = deleteStartingWith(root, Prefix)

  /** Executors on one host share downloads through files named after the hash of their URL. */
  private def deleteDownloadCache(env: SparkEnv, name: String): Unit = {
    val url = s"${ExecutorLink.driverUrl}/files/$name"
    val cached = s"${url.hashCode}\\d{13}_(cache|lock)"
    for (root <- Utils.getOrCreateLocalRootDirs(env.conf); file <- list(new File(root)) if file.getName.matches(cached)) file.delete()
  }

  /** This may run on a cancelled task's interrupted thread, where Spark's own deletion gives up. */
  private def deleteStartingWith(folder: File, prefix: String): Unit =
    list(folder).filter(_.getName.startsWith(prefix)).foreach(FileUtils.deleteQuietly)

  def list(folder: File): List[File] = Option(folder.listFiles).toList.flatMap(_.toList)
}
