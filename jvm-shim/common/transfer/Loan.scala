package org.apache.spark.sql.sparkbridge

import org.apache.spark.{TaskContext, TaskKilledException}

/**
 * Lends native memory to whoever reads a task's iterator, and runs `cleanUp` when they can no longer be
 * reading. That is the task's end, except that `TRANSFORM` reads on a thread that can outlive its task.
 */
final class Loan(task: TaskContext)(cleanUp: => Unit) {
  private var reader: Option[Thread] = None
  private var ended = false
  @volatile private var overdue = false

  task.addTaskCompletionListener[Unit] { _ =>
    val other = synchronized {
      ended = true
      reader.filter(_ ne Thread.currentThread)
    }
    overdue = other.nonEmpty
    other match {
      case Some(thread) => Background.start("loan") { try thread.join() finally cleanUp }
      case None => cleanUp
    }
  }

  /** Whether another thread may still be reading for a task that has ended. */
  def isOverdue: Boolean = overdue

  /** Call it before each batch. */
  def beforeRead(): Unit = synchronized {
    task.killTaskIfInterrupted()
    if (ended) throw new TaskKilledException("the task has ended")
    reader = Some(Thread.currentThread)
  }
}
