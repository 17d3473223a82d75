package org.apache.spark.sql.sparkbridge

import java.io.IOException
import java.util.concurrent.{ConcurrentHashMap, ConcurrentLinkedDeque}

import scala.annotation.tailrec

import org.apache.commons.io.FileUtils
import org.apache.spark.TaskContext

/** This executor's workers. */
object WorkerPool {
  private val IdleLifeNanos = 60L * 1000 * 1000 * 1000
  private val StartPatienceNanos = 120L * 1000 * 1000 * 1000
  /** A worker that once had a very large batch would otherwise keep that much memory. */
  private val MaxIdleBytes = 256L << 20
  private val all = ConcurrentHashMap.newKeySet[Worker]()
  private val idle = new ConcurrentLinkedDeque[Worker]

  private lazy val watchdog = Background.every(100) {
    all.forEach(_.killIfDue())
    idle.forEach { worker =>
      if (choosing.synchronized((!worker.isAlive || worker.holdsReleased) && idle.remove(worker) && !keepTidied(worker))) worker.close()
    }
  }

  private def keepTidied(worker: Worker): Boolean = worker.isAlive && worker.forgetReleased() && idle.offerFirst(worker)

  /** Held while the watchdog has an idle worker out, so that no task starts another in its place. */
  private val choosing = new Object

  @tailrec def take(kind: WorkerKind): Worker =
    choosing.synchronized(idle.toArray(Array.empty[Worker]).find(worker => worker.kind == kind && idle.remove(worker))) match {
      case None => start(kind)
      case Some(worker) =>
        worker.killWhen(() => false)
        if (worker.isAlive && worker.forgetReleased()) worker
        else {
          worker.close()
          take(kind)
        }
    }

  private def start(kind: WorkerKind): Worker = {
    val (scratch, task, deadline) = (kind.scratch.create(), TaskContext.get(), System.nanoTime + StartPatienceNanos)
    val worker = try new Worker(kind, scratch) catch { case error: IOException => try throw error finally scratch.delete() }
    all.add(worker)
    require(!watchdog.isDone, "the workers' watchdog has stopped")
    worker.killWhen(() => task.isInterrupted() || System.nanoTime > deadline)
    try worker.awaitGreeting()
    catch { case _: IOException => try throw new IOException(Platforms.explain(worker.obituary())) finally worker.close() }
    worker
  }

  /** Workers drop their values of `name` as soon as they are idle, and those that it owns end. */
  def release(name: String): Unit = all.forEach(_.noteReleased(name))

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
    all.forEach(worker => FileUtils.deleteQuietly(worker.scratch))
  }
}
