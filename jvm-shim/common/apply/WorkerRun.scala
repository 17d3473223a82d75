package org.apache.spark.sql.sparkbridge

import java.io.{File, IOException}
import java.nio.charset.StandardCharsets.UTF_8

import scala.annotation.tailrec

import org.apache.spark.TaskContext

/** The executor's side of a task in `apply/worker.rs`. It answers the worker until that has a batch. */
final class WorkerRun(kind: WorkerKind, function: RustFunction, signature: Signature, input: ChunkWriter, task: TaskContext)
  extends Invocation(function, signature, task) {

  private var worker: Worker = _
  /** Whether the worker has ended this task, and so can take another. */
  private var ended = false
  /** Set while the worker waits for an answer. */
  private var asked = false

  override protected def advance(): Layout = {
    if (worker == null) {
      worker = talk(WorkerPool.take(kind))
      worker.remember(function.shipped.map(_.name))
      worker.killWhen(() => task.isInterrupted() || loan.isOverdue)
      val description = taskDescription(new File(worker.scratch, s"task-${task.taskAttemptId()}"))
      talk(worker.send(Worker.Start, if (kind.console) 1 else 0, Seq(function.code, description)))
    }
    answerUntilOutput()
  }

  @tailrec private def answerUntilOutput(): Layout = {
    val message = talk(worker.receive())
    message.kind match {
      case Worker.Output => Layout.packed(worker.output.address)
      case Worker.Done | Worker.Failed =>
        end(message)
        if (message.kind == Worker.Done) null else throw failure(new String(message.parts.last, UTF_8))
      case Worker.Reserve =>
        asked = true
        worker.output.size = 0
        worker.output.append(message.number)
        answer(Worker.Proceed, worker.output)
        answerUntilOutput()
      case _ =>
        asked = true
        if (input.writeNext(worker.input) == 0) answer(Worker.EndOfInput, null) else answer(Worker.Chunk, worker.input)
        answerUntilOutput()
    }
  }

  private def end(message: Worker.Message): Unit = {
    ended = true
    count(new String(message.parts.head, UTF_8))
    worker.printed.awaitEndOfTask()
  }

  private def answer(reply: Byte, memory: SharedBuffer): Unit = {
    asked = false
    talk(if (memory == null) worker.send(reply, 0, Nil) else worker.send(reply, memory.size, memory.takeNewPath().toList))
  }

  /** The input's own I/O errors do not pass through here. */
  private def talk[T](exchange: => T): T =
    try exchange
    catch {
      case error: IOException =>
        task.killTaskIfInterrupted()
        throw failure(if (worker == null) error.getMessage else worker.obituary())
    }

  override protected def close(): Unit = if (worker != null) {
    if (!ended) stopEarly()
    if (ended) WorkerPool.giveBack(worker) else worker.close()
  }

  /** Lets the function drop its state, which keeps the worker usable, but does not wait long for it. */
  private def stopEarly(): Unit = {
    val deadline = System.nanoTime + WorkerRun.StopPatienceNanos
    // The counts of a task that succeeds come only with the function's end.
    val countsMatter = function.tallies.nonEmpty && !task.isFailed() && !loan.isOverdue
    worker.killWhen(() => System.nanoTime > deadline && (!countsMatter || task.isInterrupted()))
    try {
      while (!ended) {
        if (asked) worker.send(Worker.Stop, 0, Nil)
        val message = worker.receive()
        asked = message.kind == Worker.Pull || message.kind == Worker.Reserve
        if (message.kind == Worker.Done || message.kind == Worker.Failed) end(message)
      }
    } catch { case _: IOException => }
  }
}

object WorkerRun {
  private val StopPatienceNanos = 500L * 1000 * 1000
}
