package org.apache.spark.sql.sparkbridge

import org.apache.spark.SparkContext

/** What SPYT, YTsaurus's extension of Spark, needs of a driver that cannot exit. */
object YTsaurus {
  private val Backend = "org.apache.spark.scheduler.cluster.ytsaurus.YTsaurusSchedulerBackend"

  /** When its executors' operation ends, SPYT exits without stopping the context. Queries would wait for ever. */
  def noteExit(): Unit = if (StackWalker.getInstance.walk[Boolean](_.anyMatch(_.getClassName == Backend))) {
    // The caller has interrupted its own thread.
    SparkContext.getActive.foreach(context => Background.start("context-stop")(context.stop()))
  }
}
