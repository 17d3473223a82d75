package org.apache.spark.sql.sparkbridge

import java.io.IOException
import java.util.concurrent.{ConcurrentHashMap, ConcurrentLinkedDeque}

import scala.annotation.tailrec

import org.apache.spark.TaskContext

/** This executor's workers. */
object WorkerPool {
  private val IdleLifeNanos = 60L * 1000 * 1000 * 1000
  /** A worker that once had a very large batch would otherwise keep that much memory. */
  private val MaxIdleBytes = 256L << 20
  private val all = ConcurrentHashMap.newKeySet[Worker]()
  private val idle = new ConcurrentLinkedDeque[Worker]

  private lazy val watchdog = Background.every(100) {
    all.forEach(_.killIfDue())
    idle.forEach(worker => if (!worker.isAlive && idle.remove(worker)) worker.close())
  }

  @tailrec def take(program: Program): Worker = idle.pollFirst() match {
    case null => start(program)
    case worker =>
      worker.killWhen(() => false)
      if (worker.isAlive && worker.program == program) worker
      else {
        worker.close()
        take(program)
      }
  }

  private def start(program: Program): Worker = {
    val (worker, task) = (new Worker(program), TaskContext.get())
    all.add(worker)
    require(!watchdog.isDone, "the workers' watchdog has stopped")
    worker.killWhen(() => task.isInterrupted())
    try worker.awaitGreeting()
    catch { case _: IOException => try throw new IOException(worker.obituary()) finally worker.close() }
    worker
  }

  def giveBack(worker: Worker): Unit =
    if (worker.input.mappedBytes + worker.output.mappedBytes > MaxIdleBytes) worker.close()
    else {
      val deadline = System.nanoTime + IdleLifeNanos
      worker.killWhen(() => System.nanoTime > deadline)
      idle.addFirst(worker)
    }

  def forget(worker: Worker): Unit = all.remove(worker)

  def shutDown(): Unit = {
    all.forEach(_.kill())
    Iterator.continually(idle.pollFirst()).takeWhile(_ != null).foreach(_.close())
  }
}
