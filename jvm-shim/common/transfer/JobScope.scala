package org.apache.spark.sql.sparkbridge

import java.util.UUID
import java.util.concurrent.{CancellationException, TimeUnit}
import java.util.concurrent.atomic.{AtomicBoolean, AtomicInteger}
import java.util.concurrent.locks.Lock

import scala.util.Try

import org.apache.spark.SparkContext
import org.apache.spark.util.Utils

/** Gives the jobs that some work starts one tag and these properties, so that they can be cancelled together. */
final class JobScope(context: SparkContext, properties: Map[String, String] = Map.empty) {
  val tag: String = s"sparkbridge-${UUID.randomUUID}"
  private val users = new AtomicInteger
  private val cancelled = new AtomicBoolean

  def isCancelled: Boolean = cancelled.get

  def around[T](work: => T): T = {
    val (outerScopes, outerProperties) = (JobScope.current, context.getLocalProperties)
    users.incrementAndGet()
    try {
      JobScope.entered.set(this :: outerScopes)
      JobScope.check()
      context.setLocalProperties(Utils.cloneProperties(outerProperties))
      context.addJobTag(tag)
      context.setInterruptOnCancel(true)
      properties.foreach { case (key, value) => context.setLocalProperty(key, value) }
      work
    } finally {
      context.setLocalProperties(outerProperties)
      JobScope.entered.set(outerScopes)
      users.decrementAndGet()
    }
  }

  def cancel(): Unit = if (cancelled.compareAndSet(false, true) && users.get > 0) cancelJobs()

  /** The work may be between two jobs, and Spark's own threads may submit one for it even after it has ended. */
  def cancelJobs(): Unit = Background.start("cancel") {
    def cancelAndWait(millis: Long): Unit = if (!context.isStopped) {
      Try(context.cancelJobsWithTag(tag))
      Thread.sleep(millis)
    }
    while (users.get > 0 && !context.isStopped) cancelAndWait(50)
    JobScope.LatePauses.foreach(cancelAndWait)
  }
}

object JobScope {
  private val LatePauses = Seq(100L, 400L, 1500L, 4000L, 0L)
  private val entered = ThreadLocal.withInitial[List[JobScope]](() => Nil)

  /** This thread's scopes, innermost first. */
  def current: List[JobScope] = entered.get

  /** Carries scopes over to another thread. */
  def within[T](scopes: List[JobScope])(work: => T): T = scopes match {
    case Nil => work
    case scope :: outer => within(outer)(scope.around(work))
  }

  /** For work that starts a lasting thread, which would inherit the tags and be cancelled with them. */
  def outside[T](context: SparkContext)(work: => T): T = {
    val tags = context.getLocalProperty(SparkContext.SPARK_JOB_TAGS)
    context.clearJobTags()
    try work finally context.setLocalProperty(SparkContext.SPARK_JOB_TAGS, tags)
  }

  /** Waits for the lock in a way that can be cancelled. */
  def holding[T](lock: Lock)(work: => T): T = {
    while (!lock.tryLock(100, TimeUnit.MILLISECONDS)) check()
    try work finally lock.unlock()
  }

  def check(): Unit = if (current.exists(_.isCancelled)) throw new CancellationException("the action was cancelled")
}
