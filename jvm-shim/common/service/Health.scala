package org.apache.spark.sql.sparkbridge

import java.lang.management.{BufferPoolMXBean, ManagementFactory}
import java.util.concurrent.locks.ReentrantLock

/** What `service/health.rs` calls. */
object Health {
  /** A metastore that hangs then keeps one thread, and not one for each check. */
  private val asking = new ReentrantLock

  def gauges(session: Session): Array[Long] = {
    val memory = ManagementFactory.getMemoryMXBean
    val buffers = ManagementFactory.getPlatformMXBeans(classOf[BufferPoolMXBean]).stream.mapToLong(_.getMemoryUsed).sum
    val sessions = if (session.engine.context.isStopped) 0 else session.engine.sessions.size
    Array(memory.getHeapMemoryUsage.getUsed, Runtime.getRuntime.maxMemory, memory.getNonHeapMemoryUsage.getUsed + buffers, sessions.toLong)
  }

  def webUi(session: Session): String = session.engine.webUi.address()

  def check(session: Session): Array[Long] = {
    val context = session.engine.context
    JobScope.holding(asking)(session.spark.sharedState.externalCatalog.databaseExists("default"))
    val executors = if (context.isLocal) 1 else context.getExecutorIds().size
    Array(executors.toLong, context.statusTracker.getActiveJobIds().length.toLong)
  }
}
