package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.Files

import org.apache.hadoop.fs.{FileStatus, FileSystem, Path}
import org.apache.hadoop.fs.permission.FsAction
import org.apache.spark.util.Utils

/** What `sql/job.rs` calls for packages that are given by URL. */
object Downloads {

  /** Returns a local path with the contents of `url`: `target`, unless it is local already. */
  def fetch(session: Session, url: String, target: String): String = {
    val path = new Path(url)
    if (path.toUri.getScheme == "file") path.toUri.getPath
    else {
      val files = path.getFileSystem(session.spark.sessionState.newHadoopConf())
      copy(files, files.getFileStatus(path), new File(target))
      target
    }
  }

  /** Hadoop's own copy drops the executable bit, and adds checksum files. */
  private def copy(files: FileSystem, source: FileStatus, target: File): Unit =
    if (source.isDirectory) {
      Files.createDirectory(target.toPath)
      files.listStatus(source.getPath).foreach(entry => copy(files, entry, new File(target, entry.getPath.getName)))
    } else {
      Utils.tryWithResource(files.open(source.getPath))(Files.copy(_, target.toPath))
      target.setExecutable(source.getPermission.getUserAction.implies(FsAction.EXECUTE))
    }
}
