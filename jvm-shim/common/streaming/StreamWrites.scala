package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.{Dataset, Row}
import org.apache.spark.sql.streaming.Trigger

/** What `streaming/writer.rs` calls. */
object StreamWrites {
  def start(
      frame: Frame, format: String, mode: String, trigger: String, millis: Long, options: Array[AnyRef],
      partitionColumns: Array[AnyRef], kind: String, target: AnyRef): Array[AnyRef] = {
    val writer = frame.table.writeStream.outputMode(mode).options(Bridge.pairs(options)).trigger(trigger match {
      case "processingTime" => Trigger.ProcessingTime(millis)
      case "continuous" => Trigger.Continuous(millis)
      case _ => Trigger.AvailableNow()
    })
    Option(format).foreach(writer.format)
    if (partitionColumns.nonEmpty) writer.partitionBy(Bridge.texts(partitionColumns): _*)
    val handler = if (kind == "function") Some(new BatchHandler(RustObject(Long.unbox(target)), frame.session.engine)) else None
    handler.foreach(handler => writer.foreachBatch(handler: (Dataset[Row], Long) => Unit))
    val query = JobScope.outside(frame.session.engine.context)(kind match {
      case "path" => writer.start(target.toString)
      case "table" => writer.toTable(target.toString)
      case _ => writer.start()
    })
    new StreamHandle(query, frame.session, frame.session.resources.hold(frame.resources) :: handler.toList).description
  }

  def active(session: Session): Array[AnyRef] = session.engine.streams.active.map(_.description).toArray[AnyRef]
}

/** Gives each batch to `foreach_batch`'s function, in the session that Spark cloned for the stream. */
final class BatchHandler(rust: RustObject, engine: Engine) extends ((Dataset[Row], Long) => Unit) with java.io.Closeable {
  private var session: Option[Session] = None

  override def apply(batch: Dataset[Row], id: Long): Unit = {
    val table = batch.asInstanceOf[Compat.Table]
    // Some versions make a new session for each batch.
    val current = session.filter(_.spark eq table.sparkSession).getOrElse {
      session.foreach(_.close())
      new Session(table.sparkSession, engine, isChild = true)
    }
    session = Some(current)
    try rust.call("batch", current, current.frame(table), id)
    catch {
      // Spark knows a stop from a failure by the exception's class.
      case _: RustFunctionException if Thread.currentThread.isInterrupted || !current.isActive() || isStopping => throw new InterruptedException
    }
  }

  private def isStopping: Boolean = {
    val run = engine.context.getLocalProperty("spark.jobGroup.id")
    engine.streams.all.exists(stream => stream.runId == run && !stream.isActive())
  }

  override def close(): Unit = try session.foreach(_.close()) finally rust.release()
}
