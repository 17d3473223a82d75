package org.apache.spark.sql.sparkbridge

import scala.collection.mutable

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD

/** What one task attempt sent. */
final case class Delivery(attempt: Long, rows: Long, bytes: Long)

/** The reading end of `transfer/stream.rs`. */
final class StreamReader(rust: RustObject) extends Serializable {
  def readRunningTasks(): Unit = rust.ask("readEarly")

  /** Waits until the reader comes to this partition. False if it has stopped. */
  def await(partition: Int): Boolean = rust.ask("awaitReader", partition)

  def hasReached(partition: Int): Boolean =
    if (ExecutorLink.inDriver) rust.ask("hasReached", partition) else ExecutorLink.askDriver[Boolean](DriverLink.HasReached(rust, partition))
}

/** Runs a result's partitions as a series of jobs, so that a limit or a slow reader leaves the later ones unstarted. */
object Waves {
  private val SmallWaveBytes = 8L << 20
  /** How far a stream of small partitions may run ahead of its reader, and how many make a wave, for each core. */
  private val LeadPerCore = 16
  private val LargestWavePerCore = 128

  /** Goes on until `rows` (first, end) are all in, or the receiver stops. */
  def run(deliveries: RDD[Delivery], sink: Sink, rows: (Long, Long), firstWave: Int, reader: Option[StreamReader]): Unit = {
    val (context, partitions, (firstRow, endRow)) = (deliveries.sparkContext, deliveries.getNumPartitions, rows)
    val cores = context.defaultParallelism
    val uncommitted = mutable.Map.empty[Int, Delivery]
    var (previous, next, size, seen, wanted) = (0, 0, firstWave, 0L, true)
    while (next < partitions && seen < endRow && wanted && reader.forall(_.await(previous))) {
      JobScope.check()
      val wave = (next until math.min(next + size, partitions)).filterNot(uncommitted.contains)
      val lead = cores * LeadPerCore
      val tasks = reader.filter(_ => wave.last - previous > lead).fold(deliveries)(new Paced(deliveries, _, lead))
      var bytes = 0L
      previous = next
      context.runJob(tasks, FirstItem, wave, (index: Int, result: Option[Delivery]) => {
        result.foreach(uncommitted(wave(index)) = _)
        // In order, because which of a partition's rows count depends on those before it.
        while (uncommitted.contains(next)) {
          val delivery = uncommitted.remove(next).get
          def clamp(row: Long) = math.max(0L, math.min(row - seen, delivery.rows))
          wanted &= sink.commit(next, delivery.attempt, clamp(firstRow), clamp(endRow))
          seen += delivery.rows
          bytes += delivery.bytes
          next += 1
        }
      })
      size =
        if (reader.isEmpty) size * 4
        else if (next > wave.last && bytes < SmallWaveBytes) math.min(size * 2, cores * LargestWavePerCore)
        else cores
    }
  }

  /** A task that is too far ahead of the reader does nothing, and its partition runs in a later wave. */
  private final class Paced(deliveries: RDD[Delivery], reader: StreamReader, lead: Int) extends RDD[Delivery](deliveries) {
    override protected def getPartitions: Array[Partition] = firstParent[Delivery].partitions

    override def compute(split: Partition, task: TaskContext): Iterator[Delivery] =
      if (split.index < lead || reader.hasReached(split.index - lead)) firstParent[Delivery].iterator(split, task) else Iterator.empty
  }

  /** A class rather than a lambda, which Spark would parse and clean on every job. */
  private object FirstItem extends ((TaskContext, Iterator[Delivery]) => Option[Delivery]) with Serializable {
    override def apply(task: TaskContext, items: Iterator[Delivery]): Option[Delivery] = items.find(_ => true)
  }
}
