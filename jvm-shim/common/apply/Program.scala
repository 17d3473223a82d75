package org.apache.spark.sql.sparkbridge

import java.io.{File, IOException}
import java.nio.file.Files

import org.apache.spark.{SparkEnv, SparkFiles}

/** The Rust program's executable, from which workers start. */
sealed trait Program extends Serializable {
  protected def command(): ProcessBuilder

  final def start(environment: Map[String, String]): Process = {
    val builder = command()
    builder.environment.put("SPARKBRIDGE_WORKER", if (isInstanceOf[SeparatePrograms]) "separate" else "1")
    environment.foreach { case (name, value) => builder.environment.put(name, value) }
    // Another thread's new child may briefly hold the freshly downloaded file open for writing.
    def attempt(left: Int): Process =
      try builder.start()
      catch {
        case busy: IOException if left > 0 && busy.getMessage.contains("Text file busy") =>
          Thread.sleep(20)
          attempt(left - 1)
        case error: IOException =>
          throw new IOException(Platforms.explain(s"its worker cannot start on executor ${SparkEnv.get.executorId}: ${error.getMessage}"))
      }
    attempt(50)
  }
}

object Program {
  /** Only for `ps`. */
  val Argument = "--sparkbridge-worker"
}

final case class LocalProgram(path: String) extends Program {
  override protected def command(): ProcessBuilder = new ProcessBuilder(path, Program.Argument)
}

/** Other builds of the program, one for each platform. They find functions by name (`apply/named.rs`). */
final case class SeparatePrograms(executables: List[String]) extends Program {
  override protected def command(): ProcessBuilder = new ProcessBuilder(Platforms.choose(executables), Program.Argument)
}

/** `libraries` maps the name that the loader looks for to the shipped file's. */
final case class ShippedProgram(executable: String, libraries: Map[String, String]) extends Program {
  override protected def command(): ProcessBuilder = {
    val path = Platforms.choose(List(executable))
    val builder = new ProcessBuilder(path, Program.Argument)
    if (libraries.nonEmpty) {
      val folder = linkLibraries(new File(path + ".libraries"))
      builder.environment.merge("LD_LIBRARY_PATH", folder.getPath, (theirs, ours) => if (theirs.isEmpty) ours else s"$ours:$theirs")
    }
    builder
  }

  private def linkLibraries(folder: File): File = ShippedProgram.synchronized {
    folder.mkdir()
    for ((name, shipped) <- libraries if !new File(folder, name).exists) {
      Files.createSymbolicLink(new File(folder, name).toPath, new File(SparkFiles.get(shipped)).getAbsoluteFile.toPath)
    }
    folder
  }
}
