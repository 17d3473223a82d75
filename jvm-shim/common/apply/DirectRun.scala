package org.apache.spark.sql.sparkbridge

import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.TaskContext

/** The JVM's half of `apply/direct.rs`. */
final class DirectRun(rust: RustObject, function: RustFunction, signature: Signature, input: ChunkWriter, task: TaskContext)
  extends Invocation(function, signature, task) {

  private val id = DirectRun.ids.incrementAndGet()
  private val buffer = new PrivateBuffer
  private var started = false
  DirectRun.runner = Some(rust)
  /** Spark must see a fetch failure or a kill as itself, not as what the function made of it. */
  private var inputFailure: Throwable = _

  /** Called by Rust. */
  def nextChunk(): Array[AnyRef] =
    try {
      loan.beforeRead()
      if (input.writeNext(buffer) == 0) null else Array(Long.box(buffer.address), Long.box(buffer.size))
    } catch {
      case error: Throwable =>
        inputFailure = error
        throw error
    }

  override protected def advance(): Layout = {
    val words =
      try if (started) rust.call("next", id) else rust.call("start", id, function.code, taskDescription(function.scratch.newPath()), this)
      catch { case error: RustFunctionException => throw Option(inputFailure).getOrElse(failure(error.getMessage)) }
    started = true
    if (words == null) null else Layout.inPlace(words.asInstanceOf[Array[Long]])
  }

  override protected def close(): Unit = try count(rust.call("close", id).asInstanceOf[String]) finally buffer.close()
}

object DirectRun {
  private val ids = new AtomicLong
  @volatile private var runner: Option[RustObject] = None

  /** Drops this process's values of the handles whose names start with `prefix`. */
  def forget(prefix: String): Unit = runner.foreach(_.call("forget", prefix))
}
