package org.apache.spark.sql.sparkbridge

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter
import org.apache.hadoop.mapreduce.{JobContext, OutputCommitter, TaskAttemptContext}
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage
import org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol

/** Keeps what a write replaces until its job has succeeded. Spark deletes it before the job starts. */
final class DeleteOnCommit(jobId: String, path: String, dynamicPartitionOverwrite: Boolean)
  extends SQLHadoopMapReduceCommitProtocol(jobId, path, dynamicPartitionOverwrite) {

  /** Null in tasks. */
  @transient private var replaced = List.empty[(FileSystem, Path)]

  override def deleteWithJob(files: FileSystem, old: Path, recursive: Boolean): Boolean =
    if (files.getFileStatus(old).isFile) files.delete(old, recursive)
    else {
      // The committer would take a crashed job's pending files for this job's.
      val (pending, data) = files.listStatus(old).toList.map(_.getPath).partition(_.getName == FileOutputCommitter.PENDING_DIR_NAME)
      replaced :::= data.map(files -> _)
      pending.forall(files.delete(_, true))
    }

  override protected def setupCommitter(context: TaskAttemptContext): OutputCommitter = {
    val committer = super.setupCommitter(context)
    // Other committers may put a task's files in place before the job ends.
    val waitsForJob = Set("FileOutputCommitter", "ParquetOutputCommitter")(committer.getClass.getSimpleName) &&
      context.getConfiguration.get(FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION) == "1"
    if (!waitsForJob && replaced != null) deleteReplaced()
    committer
  }

  override def commitJob(job: JobContext, tasks: Seq[TaskCommitMessage]): Unit = {
    deleteReplaced()
    super.commitJob(job, tasks)
  }

  private def deleteReplaced(): Unit = {
    for ((files, old) <- replaced if !files.delete(old, true) && files.exists(old)) throw new java.io.IOException(s"cannot delete $old")
    replaced = Nil
  }
}
