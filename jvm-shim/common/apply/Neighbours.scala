package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.channels.FileChannel
import java.nio.file.StandardOpenOption.{CREATE, WRITE}

import scala.util.Try

import org.apache.spark.util.Utils

/**
 * A standalone worker keeps the directories of an application's executors side by side, and one that is killed
 * cannot empty its own. So each holds a lock while it lives, and empties those whose lock is free.
 */
final class Neighbours(directory: File) {
  private val own = directory.getCanonicalFile
  private val life = FileChannel.open(lockIn(own), CREATE, WRITE)
  // Without locks, no neighbour is taken for dead either.
  Try(life.lock())

  private def lockIn(folder: File) = new File(folder, "executor.lock").toPath

  def clearDead(): Unit = for (other <- JobDirectories.list(own.getParentFile) if other != own) {
    Try(Utils.tryWithResource(FileChannel.open(lockIn(other), WRITE))(file => if (file.tryLock() != null) JobDirectories.deleteAll(other)))
  }
}
