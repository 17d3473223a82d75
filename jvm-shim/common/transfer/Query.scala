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

  def collectInto(sink: Sink): Unit = run("collect", sink, None)

  def stream(inbox: Long): Unit = {
    val rust = RustObject(inbox)
    run("stream", new RustSink(rust), Some(new StreamReader(rust)))
  }

  def close(): Unit = {
    jobs.cancel()
    if (!running) hold.close()
  }

  private def run(name: String, sink: Sink, reader: Option[StreamReader]): Unit = {
    val execution = frame.newExecution()
    running = true
    try JobScope.within(scopes) {
      SQLExecution.withNewExecutionId(execution, Some(name)) {
        finalPlan(execution.executedPlan) match {
          case local @ (_: LocalTableScanExec | _: CommandResultExec) => deliverFromDriver(local, sink)
          case CollectLimitExec(limit, child, offset) =>
            val rows = offset.toLong -> (if (limit < 0) Long.MaxValue else limit.toLong)
            Waves.run(deliveries(child, sink, rows._2), sink, rows, 1, reader)
          case plan =>
            if (NeverRetries.pattern.matcher(context.master).matches) reader.foreach(_.readRunningTasks())
            val tasks = deliveries(plan, sink, Long.MaxValue)
            Waves.run(tasks, sink, AllRows, if (reader.isEmpty) tasks.getNumPartitions else context.defaultParallelism, reader)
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
}

object Query {
  private val AllRows = 0L -> Long.MaxValue
  private val NeverRetries = """local(\[[^,]*(,\s*1)?\])?""".r

  private def deliveries(plan: SparkPlan, sink: Sink, enoughRows: Long): RDD[Delivery] =
    ChunkSource.mapChunks(plan, plan.output, mayReadAhead = enoughRows == Long.MaxValue) { writer =>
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
