package org.apache.spark.sql.sparkbridge

import java.io.{DataInputStream, DataOutputStream, File}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.TimeUnit

import scala.collection.mutable
import scala.util.Try

import org.apache.commons.io.FileUtils
import org.apache.spark.SparkEnv

/** A worker process, and the messages of `apply/channel.rs`. It deletes `scratch` when it is closed. */
final class Worker(val kind: WorkerKind, val scratch: File) {
  import Worker._

  val input = new SharedBuffer(scratch)
  val output = new SharedBuffer(scratch)
  private val process = kind.program.start(kind.environment(scratch))
  private val requests = new DataOutputStream(process.getOutputStream)
  private val replies = new DataInputStream(process.getInputStream)
  val printed = new Printed(process.getErrorStream, kind.console)
  private var shouldDie: () => Boolean = () => false
  private var killed = false
  /** The shipped things that its tasks have used, and whether each has been released since. */
  private val used = mutable.Map.empty[String, Boolean]

  def remember(names: Seq[String]): Unit = used.synchronized(names.foreach(used.getOrElseUpdate(_, false)))

  def noteReleased(name: String): Unit = used.synchronized(if (used.contains(name)) used(name) = true)

  def holdsReleased: Boolean = used.synchronized(used.valuesIterator.contains(true))

  /** Between tasks: has the process drop what has been released. Returns whether it is of further use. */
  def forgetReleased(): Boolean = {
    val released = used.synchronized {
      val names = used.collect { case (name, true) => name }.toList
      used --= names
      names
    }
    !kind.owner.exists(released.contains) && Try(released.foreach(name => send(Forget, 0, Seq(name.getBytes(UTF_8))))).isSuccess
  }

  /** Skips anything that a library printed before the worker took over its output. */
  def awaitGreeting(): Unit = {
    var matched = 0
    while (matched < Greeting.length) {
      val next = replies.readByte()
      matched = if (next == Greeting(matched)) matched + 1 else if (next == Greeting(0)) 1 else 0
    }
  }

  def send(request: Byte, number: Long, parts: Seq[Array[Byte]]): Unit = {
    requests.writeByte(request.toInt)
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
    val words = printed.lastWords()
    s"its worker on executor ${SparkEnv.get.executorId} $cause" + (if (words.isEmpty) "" else s". It last printed:\n$words")
  }

  /** Only the task that has the worker may call this: it unmaps memory that the task reads. */
  def close(): Unit = {
    kill()
    // Unlike `waitFor`, this works on a cancelled task's interrupted thread.
    process.destroyForcibly().onExit.completeOnTimeout(process, 5, TimeUnit.SECONDS).join()
    input.close()
    output.close()
    FileUtils.deleteQuietly(scratch)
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
  val Forget: Byte = 'F'
  val Pull: Byte = 'p'
  val Reserve: Byte = 'r'
  val Output: Byte = 'o'
  val Done: Byte = 'd'
  val Failed: Byte = 'f'

  private val Greeting = 0.toByte +: "sparkbridge worker".getBytes(UTF_8) :+ 0.toByte
  private val Signals = Map(
    4 -> "SIGILL (an instruction that this processor lacks)",
    6 -> "SIGABRT (an abort)",
    7 -> "SIGBUS",
    8 -> "SIGFPE",
    9 -> "SIGKILL (often for lack of memory, which on a cluster spark.executor.memoryOverhead provides)",
    11 -> "SIGSEGV (a stack overflow or a bad pointer)",
    15 -> "SIGTERM")
}
