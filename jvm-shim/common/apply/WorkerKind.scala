package org.apache.spark.sql.sparkbridge

import java.io.{File, IOException}
import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions
import java.util.{Locale, UUID}

import org.apache.spark.SparkEnv
import org.apache.spark.util.Utils

/** Where functions keep temporary files: in `configured`, or else in one of Spark's local directories. */
final case class Scratch(configured: Option[String]) {
  def newPath(): File =
    new File(configured.getOrElse(Utils.getLocalDir(SparkEnv.get.conf)), s"sparkbridge-scratch-${UUID.randomUUID}").getAbsoluteFile

  def create(): File = {
    val directory = newPath()
    directory.getParentFile.mkdirs()
    try Files.createDirectory(directory.toPath, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))).toFile
    catch {
      case error: IOException =>
        throw new IOException(s"executor ${SparkEnv.get.executorId} cannot write to the scratch directory; set ${WorkerKind.ScratchKey} to another: $error")
    }
  }
}

object Scratch {
  def from(setting: String => String): Scratch = Scratch(Option(setting(WorkerKind.ScratchKey)).filter(_.nonEmpty))
}

/** Workers of one kind are interchangeable. Those that load a job's libraries serve only that `owner`. */
final case class WorkerKind(program: Program, scratch: Scratch, logLevel: String, console: Boolean, owner: Option[String]) {

  /** For `apply/surroundings.rs`. */
  def environment(directory: File): Map[String, String] =
    Map("TMPDIR" -> directory.getPath, "SPARKBRIDGE_WORKER_SCRATCH" -> directory.getPath, "SPARKBRIDGE_WORKER_LOG_LEVEL" -> logLevel)
}

object WorkerKind {
  val ExecutablesKey = "spark.sparkbridge.worker.executables"
  val ScratchKey = "spark.sparkbridge.worker.scratch"

  /** Without `linked`, the executor has no link to the driver: it is the driver, or that is not a Rust program. */
  def from(setting: String => String, program: Program, owner: Option[String], linked: Boolean): WorkerKind = {
    def choice(key: String, default: String, others: String*): String = {
      val chosen = Option(setting(key)).fold(default)(_.trim.toLowerCase(Locale.ROOT))
      if (chosen == default || others.contains(chosen)) chosen
      else throw new RefusedException(s"$key must be one of ${(default +: others).mkString(", ")}, not $chosen")
    }
    val level = choice("spark.sparkbridge.worker.logLevel", "info", "off", "error", "warn", "debug", "trace")
    val console = choice("spark.sparkbridge.worker.console", "false", "true").toBoolean && linked
    WorkerKind(program, Scratch.from(setting), level, console, owner)
  }
}
