package org.apache.spark.sql.sparkbridge

import java.io.{File, FileInputStream, IOException}

import org.apache.spark.{SparkEnv, SparkFiles}
import org.apache.spark.util.Utils

/** Says why an executable does not suit an executor, and what to do about it. */
object Platforms {
  private val Supply = s"name that build in ${WorkerKind.ExecutablesKey}"
  private val Machines = Map(3 -> "x86", 21 -> "powerpc64", 22 -> "s390x", 62 -> "x86_64", 183 -> "aarch64", 243 -> "riscv64")

  /** Advice for each thing that the system's loader may say. */
  private val Advice = List(
    "' not found" -> s"It needs a newer system library than the executor has: build it on a system as old as the executor's, or for musl, and $Supply.",
    "error while loading shared libraries" -> "Install that library on the executors, link it statically, or add its directory to spark.executorEnv.LD_LIBRARY_PATH.",
    "No such file or directory" -> s"The executor lacks the C library's loader that it was linked for: build it for the executor's system, and $Supply.",
    "Permission denied" -> "The executor's directory for added files must allow programs to run: it must not be mounted noexec.")

  def explain(failure: String): String =
    failure + "\n" + Advice.collectFirst { case (symptom, advice) if failure.contains(symptom) => advice }
      .getOrElse("It ended before it took a task. A worker must be a build of the driver's own program.")

  /** The path of the first of these shipped files that is for this machine. Java would run any other as a shell script. */
  def choose(names: List[String]): String = {
    val files = names.map(name => new File(SparkFiles.get(name)).getAbsoluteFile)
    val needed = if (Utils.isMac) "macOS" else platformOf(new File("/proc/self/exe"))
    files.find(platformOf(_) == needed).map(_.getPath).getOrElse {
      throw new IOException(s"executor ${SparkEnv.get.executorId} needs a worker for $needed, but was sent one for " +
        s"${files.map(platformOf).mkString(" and ")}. Build the program for $needed, and $Supply.")
    }
  }

  private def platformOf(executable: File): String = {
    val header = Utils.tryWithResource(new FileInputStream(executable))(_.readNBytes(20)).map(_ & 0xff).padTo(20, 0)
    val machine = header(18) | header(19) << 8
    header.take(4).toList match {
      case List(0x7f, 0x45, 0x4c, 0x46) => s"${Machines.getOrElse(machine, s"machine $machine")} Linux"
      case List(0xcf, 0xfa, 0xed, 0xfe) | List(0xca, 0xfe, 0xba, 0xbe) => "macOS"
      case _ => "no known system"
    }
  }
}
