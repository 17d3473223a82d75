package org.apache.spark.deploy.sparkbridge

import java.io.IOException
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.nio.file.{Files, Path, Paths}

import org.apache.spark.unsafe.Platform

/**
 * Turns the process that the cluster manager started into the Rust program, which then starts the same JVM again
 * inside itself (`jobs/command/entry.rs`). The process id, the log files and the container's limits carry over.
 */
object ProcessImage {
  val ReplacedProperty = "sparkbridge.hosted"
  private val Nul = 0.toChar.toString

  /** `execve`, in `jvm/replace_process.rs`. It returns only an error's number. */
  @native def replace(path: Long, arguments: Long, environment: Long): Int

  /** Ends only by throwing. */
  def becomeProgram(): Unit = {
    val program = Bundle.Unpacked.resolve("program").toFile.listFiles.head
    program.setExecutable(true)
    saveOwnCommand()
    val platform = s"${System.getProperty("os.name")} on ${System.getProperty("os.arch")}"
    try System.load(Bundle.Unpacked.resolve("replace_process.so").toString)
    catch { case error: UnsatisfiedLinkError => throw new IOException(s"the program cannot run on the driver's machine, $platform", error) }
    val path = bytes(program.getPath)
    val (arguments, variables) = (inC(path :: readWords(Bundle.Unpacked.resolve("arguments"))), inC(programEnvironment))
    // Spark deletes its temporary directories in a hook. On YARN, another would end the application.
    if (!ClusterDriver.isOnYarn) ShutdownHooks.run()
    val errorNumber = replace(inC(path), arguments, variables)
    throw new IOException(s"the program cannot start on the driver's machine, $platform: error $errorNumber")
  }

  /** In two files: what starts this JVM, and the manager's main class with its arguments. */
  private def saveOwnCommand(): Unit = {
    val own = readWords(Paths.get("/proc/self/cmdline")).tail
    val (options, manager) = own.span(word => word != ClusterDriver.YarnMain && word != ClusterDriver.StandaloneMain)
    val jvm = List(System.getProperty("java.home"), System.getProperty("java.class.path")).map(bytes)
    writeWords(Bundle.Unpacked.resolve("command"), jvm ++ options :+ s"-D$ReplacedProperty=true")
    writeWords(Bundle.Unpacked.resolve("manager"), manager)
  }

  private def programEnvironment: List[String] = {
    val libraries = Bundle.Unpacked.resolve("libraries").toString :: Option(System.getenv("LD_LIBRARY_PATH")).filter(_.nonEmpty).toList
    val added = Map(
      "SPARKBRIDGE_HOSTED" -> Bundle.Unpacked.toString, "LD_LIBRARY_PATH" -> libraries.mkString(":"),
      Relay.ResultsVariable -> Paths.get(Relay.Results).toAbsolutePath.toString)
    val inherited = readWords(Paths.get("/proc/self/environ")).filterNot(entry => added.contains(entry.takeWhile(_ != '=')))
    inherited ++ added.map { case (name, value) => bytes(s"$name=$value") }
  }

  /** Here a string holds one byte in each character, so that nothing is lost to the locale. */
  private def bytes(text: String) = new String(text.getBytes(System.getProperty("sun.jnu.encoding")), ISO_8859_1)

  private def readWords(file: Path): List[String] = Files.readString(file, ISO_8859_1).split(Nul, -1).toList.init

  private def writeWords(file: Path, words: List[String]): Unit = Files.writeString(file, words.mkString("", Nul, Nul), ISO_8859_1)

  /** Never freed, since the process is about to be replaced. */
  private def inC(word: String): Long = {
    val content = (word + Nul).getBytes(ISO_8859_1)
    val address = Platform.allocateMemory(content.length.toLong)
    Platform.copyMemory(content, Platform.BYTE_ARRAY_OFFSET.toLong, null, address, content.length.toLong)
    address
  }

  private def inC(list: List[String]): Long = {
    val address = Platform.allocateMemory(8L * (list.size + 1))
    for ((pointer, index) <- (list.map(inC) :+ 0L).zipWithIndex) Platform.putLong(null, address + 8L * index, pointer)
    address
  }
}
