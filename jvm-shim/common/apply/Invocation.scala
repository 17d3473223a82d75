package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.charset.StandardCharsets.UTF_8

import com.fasterxml.jackson.databind.node.JsonNodeFactory
import org.apache.spark.{SparkEnv, SparkFiles, TaskContext}
import org.apache.spark.util.NextIterator

/** One function over one partition. It starts when its first batch is asked for. */
abstract class Invocation(function: RustFunction, signature: Signature, task: TaskContext) extends NextIterator[Layout] {
  protected var loan: Loan = _

  /** The next batch, or null at the end. */
  protected def advance(): Layout

  /** For `apply/task.rs`. */
  protected final def taskDescription(scratch: File): Array[Byte] = {
    val description = JsonNodeFactory.instance.objectNode()
    description.put("partition", task.partitionId()).put("attempt", task.attemptNumber())
    description.put("executor", SparkEnv.get.executorId).put("scratch", scratch.getPath)
    description.put("files", new File(SparkFiles.getRootDirectory()).getAbsolutePath)
    description.put("input", signature.input).put("output", signature.output)
    function.job.foreach(job => description.put("job", JobDirectories.bundle(job.name).getAbsolutePath))
    description.toString.getBytes(UTF_8)
  }

  protected final def count(lines: String): Unit = if (lines != null) function.tallies.foreach(_.report(task, lines))

  protected final def failure(reason: String): RustFunctionException =
    new RustFunctionException(s"the function of ${function.label} failed in partition ${task.partitionId()}: $reason")

  override protected final def getNext(): Layout = {
    loan.beforeRead()
    val layout = advance()
    finished = layout == null
    layout
  }
}

object Invocation {
  def start(function: RustFunction, signature: Signature, input: ChunkWriter): Iterator[Layout] = {
    val task = TaskContext.get()
    function.shipped.collect { case file: InJar => Jars.extract(file.name) }
    val invocation: Invocation =
      function.runner.fold(new DirectRun(_, function, signature, input, task), new WorkerRun(_, function, signature, input, task))
    function.shipped.foreach(file => JobDirectories.users.acquire(file.name))
    invocation.loan = new Loan(task)({
      try invocation.closeIfNeeded()
      finally function.shipped.foreach(file => JobDirectories.users.release(file.name))
    })
    invocation
  }
}
