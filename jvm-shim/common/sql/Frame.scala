package org.apache.spark.sql.sparkbridge

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.catalyst.util.quoteIdentifier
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

  def schemaString(): String = table.schema.treeString

  def dtypes(): Array[AnyRef] = table.schema.flatMap(field => Seq(field.name, field.dataType.catalogString)).toArray[AnyRef]

  def isStreaming(): Boolean = table.isStreaming

  def inputFiles(): Array[AnyRef] = table.inputFiles.sorted.toArray[AnyRef]

  def numPartitions(): Long = newExecution().toRdd.getNumPartitions.toLong

  def isCached(): Boolean = table.storageLevel.isValid

  def unpersist(): Unit = table.unpersist()

  def createTempView(name: String, replace: Boolean, global: Boolean): Unit = {
    if (global) { if (replace) table.createOrReplaceGlobalTempView(name) else table.createGlobalTempView(name) }
    else if (replace) table.createOrReplaceTempView(name)
    else table.createTempView(name)
    session.resources.sweep()
  }

  def randomSplit(weights: Array[Long], seed: Long): Array[AnyRef] =
    table.randomSplit(Bridge.doubles(weights), seed).map(part => session.frame(part.asInstanceOf[Compat.Table]): AnyRef)

  def approxQuantile(column: String, probabilities: Array[Long], error: Array[Long]): Array[Long] =
    table.stat.approxQuantile(quoteIdentifier(column), Bridge.doubles(probabilities), Bridge.doubles(error)(0)).map(java.lang.Double.doubleToLongBits)

  def isEmpty(): Boolean = table.isEmpty

  def count(): Long = table.count()

  def collect(collector: Long): Unit = {
    val rust = RustObject(collector)
    rust.call("limit", Option(session.conf("spark.sparkbridge.collect.maxBytes")).fold(NativeMemory.allowance)(JavaUtils.byteStringAsBytes))
    new Query(this).collectInto(new RustSink(rust))
  }

  def stream(): Query = new Query(this)

  def show(rows: Long, width: Long): String = table.showString(Bridge.toInt(rows), Bridge.toInt(width))

  def explain(mode: String): String = latestExecution.explainString(ExplainMode.fromString(mode))
}
