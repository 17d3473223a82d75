package org.apache.spark.sql.sparkbridge

import java.io.{DataInputStream, DataOutputStream, IOException}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.TimeUnit

import org.apache.spark.SparkEnv
import org.apache.spark.util.CircularBuffer

/** A worker process, and the messages of `apply/channel.rs`. */
final class Worker(val program: Program) {
  import Worker._

  val input = new SharedBuffer
  val output = new SharedBuffer
  private val process = program.start()
  private val requests = new DataOutputStream(process.getOutputStream)
  private val replies = new DataInputStream(process.getInputStream)
  private val lastPrinted = new CircularBuffer(ReportedOutputBytes)
  private var shouldDie: () => Boolean = () => false

  private val printer = Background.start("worker-output") {
    val bytes = new Array[Byte](8192)
    try Iterator.continually(process.getErrorStream.read(bytes)).takeWhile(_ >= 0).foreach { count =>
      lastPrinted.write(bytes, 0, count)
      System.err.write(bytes, 0, count)
    } catch { case _: IOException => }
  }

  /** Skips anything that a library printed before the worker took over its output. */
  def awaitGreeting(): Unit = {
    var matched = 0
    while (matched < Greeting.length) {
      val next = replies.readByte()
      matched = if (next == Greeting(matched)) matched + 1 else if (next == Greeting(0)) 1 else 0
    }
  }

  def send(kind: Byte, number: Long, parts: Seq[Array[Byte]]): Unit = {
    requests.writeByte(kind.toInt)
    requests.writeLong(number)
    requests.writeByte(parts.size)
    parts.foreach { part =>
      requests.writeInt(part.length)
      requests.write(part)
    }
    requests.flush()
  }

  def receive(): Message =
    Message(replies.readByte(), replies.readLong(), List.fill(replies.readUnsignedByte())(replies.readNBytes(replies.readInt())))

  /** A thread that waits on a pipe cannot be interrupted, so the pool's timer ends the process instead. */
  def killWhen(condition: () => Boolean): Unit = synchronized { shouldDie = condition }

  def killIfDue(): Unit = synchronized(if (shouldDie()) kill())

  def isAlive: Boolean = synchronized(process.isAlive && !killed)

  private var killed = false

  /** Ends the function's own children too. */
  def kill(): Unit = synchronized {
    val children = process.descendants.toArray
    killed = true
    process.toHandle.destroyForcibly()
    children.foreach(_.asInstanceOf[ProcessHandle].destroyForcibly())
  }

  /** Why the process ended, with the end of what it printed. */
  def obituary(): String = {
    val cause =
      if (!process.waitFor(5, TimeUnit.SECONDS)) "stopped answering"
      else Signals.get(process.exitValue - 128).fold(s"exited with status ${process.exitValue}")("was killed by " + _)
    printer.join(1000)
    val printed = lastPrinted.toString.trim
    s"its worker on executor ${SparkEnv.get.executorId} $cause" + (if (printed.isEmpty) "" else s". It last printed:\n$printed")
  }

  /** Only the task that has the worker may call this: it unmaps memory that the task reads. */
  def close(): Unit = {
    kill()
    // Unlike `waitFor`, this works on a cancelled task's interrupted thread.
    process.destroyForcibly().onExit.completeOnTimeout(process, 5, TimeUnit.SECONDS).join()
    input.close()
    output.close()
    WorkerPool.forget(this)
  }
}

object Worker {
  final case class Message(kind: Byte, number: Long, parts: List[Array[Byte]])

  val Start: Byte = 'S'
  val Chunk: Byte = 'C'
  val EndOfInput: Byte = 'E'
  val Proceed: Byte = 'G'
  val Stop: Byte = 'X'
  val Pull: Byte = 'p'
  val Reserve: Byte = 'r'
  val Output: Byte = 'o'
  val Done: Byte = 'd'
  val Failed: Byte = 'f'

  private val Greeting = 0.toByte +: "sparkbridge worker".getBytes(UTF_8) :+ 0.toByte
  private val ReportedOutputBytes = 2048
  private val Signals = Map(
    4 -> "SIGILL (an instruction that this processor lacks)",
    6 -> "SIGABRT (an abort)",
    7 -> "SIGBUS",
    8 -> "SIGFPE",
    9 -> "SIGKILL (often for lack of memory)",
    11 -> "SIGSEGV (a stack overflow or a bad pointer)",
    15 -> "SIGTERM")
}
