package org.apache.spark.sql.sparkbridge

import java.io.{IOException, InputStream}
import java.nio.charset.StandardCharsets.{ISO_8859_1, UTF_8}
import java.util.concurrent.{Semaphore, TimeUnit}

import scala.util.Try

import org.apache.spark.SparkEnv
import org.apache.spark.util.CircularBuffer

/** Copies what a worker prints to the executor's log, and with `console` to the driver's standard error too. */
final class Printed(stream: InputStream, console: Boolean) {
  import Printed._

  private val last = new CircularBuffer(ReportedBytes)
  private val endedTasks = new Semaphore(0)
  /** Bytes, one to a character, because a read can end inside a UTF-8 sequence. */
  private var unfinishedLine = ""

  private val reader = Background.start("worker-output") {
    val bytes = new Array[Byte](64 << 10)
    try Iterator.continually(stream.read(bytes)).takeWhile(_ >= 0).foreach { count =>
      if (console) byLine(new String(bytes, 0, count, ISO_8859_1)) else log(bytes, count)
    } catch { case _: IOException => }
    forward(unfinishedLine)
  }

  private def log(bytes: Array[Byte], count: Int): Unit = {
    last.write(bytes, 0, count)
    System.err.write(bytes, 0, count)
  }

  private def byLine(more: String): Unit = {
    val pieces = (unfinishedLine + more).split(EndOfTask, -1)
    pieces.init.foreach { piece =>
      forward(piece)
      endedTasks.release()
    }
    val open = pieces.last
    val (whole, rest) = open.splitAt(math.max(open.lastIndexOf('\n') + 1, open.length - MaxLineBytes))
    forward(whole)
    unfinishedLine = rest
  }

  private def forward(text: String): Unit = if (text.nonEmpty) {
    val bytes = text.getBytes(ISO_8859_1)
    log(bytes, bytes.length)
    // Waiting for the answer holds back a worker that prints faster than the console takes it.
    Try(ExecutorLink.askDriver[Any](DriverLink.Print(SparkEnv.get.executorId, new String(bytes, UTF_8))))
  }

  /** So that a query's output is on the console when the query returns. */
  def awaitEndOfTask(): Unit = if (console) {
    try endedTasks.tryAcquire(5, TimeUnit.SECONDS)
    catch { case _: InterruptedException => Thread.currentThread.interrupt() }
  }

  /** The end of what a worker that has died printed. */
  def lastWords(): String = {
    reader.join(1000)
    last.toString.trim
  }
}

object Printed {
  private val ReportedBytes = 2048
  private val MaxLineBytes = 64 << 10
  private val EndOfTask = "\\x00sparkbridge task ended\\x00\n"
}
