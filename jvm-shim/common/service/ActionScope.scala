package org.apache.spark.sql.sparkbridge

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.{SparkContext, Success}
import org.apache.spark.scheduler._

/**
 * What `service/supervisor.rs` calls. It is no [[SessionMember]]: an action may last for weeks, and only the
 * calls inside it should keep shipped files alive.
 */
final class ActionScope private (context: SparkContext, jobs: JobScope, counts: Option[ProgressCounts]) {
  counts.foreach(context.addSparkListener)

  def run(errand: Long): Unit = jobs.around(RustObject(errand).call("run"))

  def cancel(): Unit = jobs.cancel()

  def progress(last: Boolean): Array[Long] = {
    // Events reach listeners late.
    if (last) Try(context.listenerBus.waitUntilEmpty(500))
    counts.get.now
  }

  def close(): Unit = {
    cancel()
    counts.foreach(context.removeSparkListener)
  }
}

object ActionScope {
  def open(session: Session, group: String, description: String, pool: String, counted: Boolean): ActionScope = {
    val context = session.engine.context
    if (pool != null && context.getSchedulingMode != SchedulingMode.FAIR) {
      throw new RefusedException("scheduler pools need spark.scheduler.mode=FAIR")
    }
    val properties = Map(
      SparkContext.SPARK_JOB_GROUP_ID -> group, SparkContext.SPARK_JOB_DESCRIPTION -> description, "spark.scheduler.pool" -> pool)
    val jobs = new JobScope(context, properties.filter(_._2 != null))
    new ActionScope(context, jobs, if (counted) Some(new ProgressCounts(jobs.tag)) else None)
  }
}

/** Counts the tasks of the jobs with one tag. */
final class ProgressCounts(tag: String) extends SparkListener {
  /** For each stage, the partitions that are done. A retry or a speculative copy counts once. */
  private val stages = mutable.Map.empty[Int, mutable.BitSet]
  private var tasks, completed, running, rows, bytes = 0L

  def now: Array[Long] = synchronized(Array(tasks, completed, running, rows, bytes))

  override def onStageSubmitted(event: SparkListenerStageSubmitted): Unit = synchronized {
    val isOurs = Option(event.properties).exists(_.getProperty(SparkContext.SPARK_JOB_TAGS, "").contains(tag))
    if (isOurs && !stages.contains(event.stageInfo.stageId)) {
      stages(event.stageInfo.stageId) = mutable.BitSet.empty
      tasks += event.stageInfo.numTasks
    }
  }

  override def onTaskStart(event: SparkListenerTaskStart): Unit = synchronized(if (stages.contains(event.stageId)) running += 1)

  override def onTaskEnd(event: SparkListenerTaskEnd): Unit = synchronized {
    for (done <- stages.get(event.stageId)) {
      running = math.max(0, running - 1)
      if (event.reason == Success && done.add(event.taskInfo.partitionId)) {
        completed += 1
        rows += event.taskMetrics.inputMetrics.recordsRead
        bytes += event.taskMetrics.inputMetrics.bytesRead
      }
    }
  }
}
