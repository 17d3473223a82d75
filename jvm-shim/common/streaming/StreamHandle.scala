package org.apache.spark.sql.sparkbridge

import java.io.Closeable
import java.util.concurrent.ConcurrentHashMap

import scala.util.Try

import org.apache.spark.sql.streaming.StreamingQuery

/**
 * What `streaming/query.rs` calls. `held` is closed when the query ends. It is no [[SessionMember]]: waiting for
 * a query should not keep other jobs' shipped files alive.
 */
final class StreamHandle(query: StreamingQuery, val session: Session, held: List[Closeable]) {
  val runId: String = query.runId.toString

  session.engine.streams.add(this)
  private val watcher = Background.start("stream-end") {
    Try(query.awaitTermination())
    session.engine.streams.remove(this)
    held.foreach(_.close())
  }

  def description: Array[AnyRef] = Array(this, query.id.toString, runId, query.name)

  def isActive(): Boolean = query.isActive

  def stop(): Unit = query.stop()

  /** In short waits, so that an action that waits here can be cancelled. */
  def awaitTermination(millis: Long): Boolean = {
    if (millis > 0) refuseOwnThread()
    val began = System.nanoTime
    def left = millis - (System.nanoTime - began) / 1000000
    // Spark reports a failure, and marks a query inactive, a little before it has released its checkpoint.
    while (watcher.isAlive && (left > 0 || (!query.isActive && !isOwnThread))) {
      JobScope.check()
      watcher.join(math.max(1, math.min(left, StreamHandle.CheckMillis)))
    }
    !watcher.isAlive && query.awaitTermination(1)
  }

  def processAllAvailable(): Unit = {
    refuseOwnThread()
    var outcome = Try(())
    val waiter = Background.start("stream-wait") {
      try outcome = Try(query.processAllAvailable()) catch { case _: InterruptedException => }
    }
    try while (waiter.isAlive) {
      JobScope.check()
      waiter.join(StreamHandle.CheckMillis)
    } finally waiter.interrupt()
    outcome.get
  }

  private def isOwnThread: Boolean = session.engine.context.getLocalProperty("spark.jobGroup.id") == runId

  private def refuseOwnThread(): Unit = if (isOwnThread) throw new RefusedException("a query cannot wait for itself")

  def status(): String = query.status.json

  def recentProgress(): String = query.recentProgress.map(_.json).mkString("[", ",", "]")

  def lastProgress(): String = Option(query.lastProgress).fold("null")(_.json)
}

object StreamHandle {
  private val CheckMillis = 100L
}

/** A context's streaming queries, until they have cleaned up. */
final class Streams {
  private val handles = ConcurrentHashMap.newKeySet[StreamHandle]()

  def add(handle: StreamHandle): Unit = handles.add(handle)

  def remove(handle: StreamHandle): Unit = handles.remove(handle)

  def all: List[StreamHandle] = handles.toArray(Array.empty[StreamHandle]).toList

  def active: List[StreamHandle] = all.filter(_.isActive())

  /** The wait is limited, because the caller may be one of these queries' own functions. */
  def stop(queries: List[StreamHandle]): Unit = queries.map(query => Background.start("stream-stop")(Try(query.stop()))).foreach(_.join(10000))
}
