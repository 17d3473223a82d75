package org.apache.spark.sql.sparkbridge

import java.lang.management.ManagementFactory

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.execution.{ExplainMode, QueryExecution}

/** What `sql/dataframe.rs` calls. */
final class Frame(override val session: Session, val table: Compat.Table) extends SessionMember {
  val resources: Set[Resource] = session.resources.in(table.queryExecution.analyzed)
  private val hold = session.resources.hold(resources)

  @volatile private var latestExecution = table.queryExecution

  def close(): Unit = hold.close()

  /** An execution remembers its stages, so a cancelled or failed one would fail every later run. */
  def newExecution(): QueryExecution = {
    val execution = session.spark.sessionState.executePlan(table.queryExecution.commandExecuted)
    latestExecution = execution
    execution
  }

  def schema(): String = Types.toJson(table.schema)

  def transform(method: String, arguments: Array[AnyRef]): Frame =
    session.frame(Bridge.call(new Transformations(table, session), method, arguments).asInstanceOf[Compat.Table])

  /** A new frame, since this one may already have a plan that does not use the cache. */
  def cache(): Frame = session.frame(Compat.tableOf(session.spark, table.cache().queryExecution.analyzed))

  def unpersist(): Unit = table.unpersist()

  def createTempView(name: String, replace: Boolean): Unit = {
    if (replace) table.createOrReplaceTempView(name) else table.createTempView(name)
    session.resources.sweep()
  }

  def count(): Long = table.count()

  def collect(collector: Long): Unit = {
    val rust = RustObject(collector)
    rust.call("limit", Option(session.conf("spark.sparkbridge.collect.maxBytes")).fold(Frame.defaultCollectLimit)(JavaUtils.byteStringAsBytes))
    new Query(this).collectInto(new RustSink(rust))
  }

  def stream(): Query = new Query(this)

  def show(rows: Long, width: Long): String = table.showString(Bridge.toInt(rows), Bridge.toInt(width))

  def explain(mode: String): String = latestExecution.explainString(ExplainMode.fromString(mode))
}

object Frame {
  /** Half of what the heap leaves of the machine's memory, or the container's. */
  private lazy val defaultCollectLimit: Long = {
    val total = ManagementFactory.getOperatingSystemMXBean.asInstanceOf[com.sun.management.OperatingSystemMXBean].getTotalMemorySize
    math.max((total - Runtime.getRuntime.maxMemory) / 2, total / 8)
  }
}
