package org.apache.spark.sql.sparkbridge

import java.util.{UUID, WeakHashMap}
import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable

import org.apache.spark.{SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.util.AccumulatorV2

/** The driver's half of `apply/handles/counter.rs`. */
final class Counter {
  val name: String = UUID.randomUUID.toString
  val sum = new AtomicLong

  def value(): Long = sum.get

  def close(): Unit = ()
}

/**
 * Carries what one function adds to its counters. Spark leaves out failed attempts, but would count a map task
 * again when it is speculated or its output is lost, and a sort's sampling run as well as the real one.
 */
final class Tallies(@transient context: SparkContext, @transient counters: Map[String, Counter]) extends AccumulatorV2[String, Map[String, Long]] {
  private var counts = Map.empty[String, Long]
  private var source: Tallies.Source = _
  /** For each stage's RDD, the attempt that counts for each execution and partition. */
  @transient private lazy val counted = new WeakHashMap[RDD[_], mutable.Map[(String, Int), Long]]
  /** By execution. They stand if the real run reads a cache that the sampling run filled. */
  @transient private lazy val sampled = mutable.Map.empty[String, List[(String, Long)]]

  /** In a task: the lines that `Run::finish` writes. */
  def report(task: TaskContext, lines: String): Unit = synchronized {
    source = Tallies.Source(task.getLocalProperty(SQLExecution.EXECUTION_ID_KEY), task.stageId(), task.partitionId(), task.taskAttemptId())
    add(lines)
  }

  override def add(lines: String): Unit =
    for (line <- lines.split('\n') if line.nonEmpty; words = line.split(' ')) counts += words(0) -> (counts.getOrElse(words(0), 0L) + words(1).toLong)

  /** On the scheduler's thread. */
  override def merge(other: AccumulatorV2[String, Map[String, Long]]): Unit = Option(other.asInstanceOf[Tallies].source).foreach { from =>
    val stage = Reflection.read[mutable.Map[Int, AnyRef]](context.dagScheduler, "stageIdToStage").apply(from.stage)
    val rdd = Reflection.call[RDD[_]](stage, "rdd")
    val attempts = counted.computeIfAbsent(rdd, _ => mutable.Map.empty[(String, Int), Long])
    if (attempts.getOrElseUpdate(from.execution -> from.partition, from.attempt) == from.attempt) {
      val isSampling = stage.getClass.getSimpleName == "ResultStage" && rdd.scope.exists(_.name == "Exchange")
      if (isSampling) sampled(from.execution) = other.value.toList ++ sampled.getOrElse(from.execution, Nil)
      else sampled.remove(from.execution).foreach(_.foreach { case (name, count) => counters(name).sum.addAndGet(-count) })
      other.value.foreach { case (name, count) => counters(name).sum.addAndGet(count) }
    }
  }

  override def value: Map[String, Long] = counts

  override def isZero: Boolean = counts.isEmpty

  override def reset(): Unit = counts = Map.empty

  override def copy(): Tallies = {
    val copy = new Tallies(context, counters)
    copy.counts = counts
    copy.source = source
    copy
  }
}

object Tallies {
  private final case class Source(execution: String, stage: Int, partition: Int, attempt: Long)
}
