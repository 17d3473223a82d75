package org.apache.spark.sql.sparkbridge

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, QueryStageExec}
import org.apache.spark.util.Utils

/** One run of a frame whose rows go to Rust. Closing it cancels the run. */
final class Query(frame: Frame) extends SessionMember {
  import Query._

  override val session: Session = frame.session
  private val context = session.spark.sparkContext
  private val jobs = new JobScope(context)
  /** A stream runs on another thread than the one that asked for it. */
  private val scopes = jobs :: JobScope.current
  private val hold = session.resources.hold(frame.resources)
  @volatile private var running = false

  def spillDirectory(): String = session.engine.scratch.getPath

  def collectInto(sink: Sink): Unit = run("collect", sink, _ => true, streaming = false)

  def stream(inbox: Long): Unit = {
    val rust = RustObject(inbox)
    def start(limited: Boolean) = rust.ask("readEarly", !limited && NeverRetries.pattern.matcher(context.master).matches)
    run("stream", new RustSink(rust), rust.ask("awaitReader", _), streaming = true, start)
  }

  def close(): Unit = {
    jobs.cancel()
    if (!running) hold.close()
  }

  private def run(name: String, sink: Sink, awaitReader: Int => Boolean, streaming: Boolean, start: Boolean => Unit = _ => ()): Unit = {
    val execution = frame.newExecution()
    running = true
    try JobScope.within(scopes) {
      SQLExecution.withNewExecutionId(execution, Some(name)) {
        finalPlan(execution.executedPlan) match {
          case local @ (_: LocalTableScanExec | _: CommandResultExec) => deliverFromDriver(local, sink)
          case CollectLimitExec(limit, child, offset) =>
            start(true)
            val rows = offset.toLong -> (if (limit < 0) Long.MaxValue else limit.toLong)
            runInWaves(deliveries(child, sink, rows._2), sink, rows, 1, awaitReader, streaming)
          case plan =>
            start(false)
            val tasks = deliveries(plan, sink, Long.MaxValue)
            runInWaves(tasks, sink, AllRows, if (streaming) context.defaultParallelism else tasks.getNumPartitions, awaitReader, streaming)
        }
      }
    } finally {
      running = false
      hold.close()
    }
  }

  /** Runs adaptive execution's earlier stages. */
  private def finalPlan(plan: SparkPlan): SparkPlan = plan match {
    case adaptive: AdaptiveSparkPlanExec => finalPlan(adaptive.finalPhysicalPlan)
    case stage: QueryStageExec if stage.nodeName == "ResultQueryStage" => stage.plan
    case other => other
  }

  private def deliverFromDriver(plan: SparkPlan, sink: Sink): Unit = {
    val writer = new RowChunkWriter(plan.executeCollect().iterator, ChunkSource.bind(plan.output, plan), true, ChunkSource.maxRows(plan.conf))
    sink.commit(0, 0, 0, deliver(writer, sink, 0, 0, Long.MaxValue).rows)
  }

  /** Runs a few partitions at a time, until `rows` (first, end) are all in or the receiver stops. */
  private def runInWaves(
      tasks: RDD[Delivery], sink: Sink, rows: (Long, Long), firstWave: Int, awaitReader: Int => Boolean, streaming: Boolean): Unit = {
    val (firstRow, endRow) = rows
    var (previous, wave, seen, wanted) = (0, 0 until math.min(firstWave, tasks.getNumPartitions), 0L, true)
    while (wave.nonEmpty && seen < endRow && wanted && awaitReader(previous)) {
      JobScope.check()
      val (partitions, results) = (wave, new Array[Delivery](wave.size))
      var committed = 0
      context.runJob(tasks, OnlyItem, partitions, (index: Int, result: Delivery) => {
        results(index) = result
        // In order, because which of a partition's rows count depends on those before it.
        while (committed < results.length && results(committed) != null) {
          val delivery = results(committed)
          def clamp(row: Long) = math.max(0L, math.min(row - seen, delivery.rows))
          wanted &= sink.commit(partitions(committed), delivery.attempt, clamp(firstRow), clamp(endRow))
          seen += delivery.rows
          committed += 1
        }
      })
      val cores = context.defaultParallelism
      val size =
        if (!streaming) wave.size * 4
        else if (results.map(_.bytes).sum < SmallWaveBytes) math.min(wave.size * 2, cores * 8)
        else cores
      previous = wave.start
      wave = wave.end until math.min(wave.end + size, tasks.getNumPartitions)
    }
  }
}

object Query {
  private val AllRows = 0L -> Long.MaxValue
  private val SmallWaveBytes = 8L << 20
  private val NeverRetries = """local(\[[^,]*(,\s*1)?\])?""".r

  /** What one task attempt sent. */
  final case class Delivery(attempt: Long, rows: Long, bytes: Long)

  /** A class rather than a lambda, which Spark would parse and clean on every job. */
  private object OnlyItem extends ((TaskContext, Iterator[Delivery]) => Delivery) with Serializable {
    override def apply(task: TaskContext, items: Iterator[Delivery]): Delivery = items.next()
  }

  private def deliveries(plan: SparkPlan, sink: Sink, enoughRows: Long): RDD[Delivery] =
    ChunkSource.mapChunks(plan, plan.output) { writer =>
      val task = TaskContext.get()
      Iterator(deliver(writer, sink, task.partitionId(), task.taskAttemptId(), enoughRows))
    }

  private def deliver(writer: ChunkWriter, sink: Sink, partition: Int, attempt: Long, enoughRows: Long): Delivery =
    Utils.tryWithResource(new PrivateBuffer) { buffer =>
      var (rows, bytes, count) = (0L, 0L, -1)
      while (count != 0 && rows < enoughRows) {
        Option(TaskContext.get()).foreach(_.killTaskIfInterrupted())
        count = writer.writeNext(buffer, enoughRows - rows)
        if (count > 0 && !sink.accept(partition, attempt, buffer)) throw new IllegalStateException("the result's receiver has stopped")
        rows += count
        bytes += buffer.size
      }
      Delivery(attempt, rows, bytes)
    }
}
