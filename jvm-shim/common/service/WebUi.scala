package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.execution.ui.SQLTab
import org.apache.spark.ui.SparkUI

/** Spark records jobs whether or not its web UI runs, so one can be started when it is first wanted. */
final class WebUi(spark: Compat.Spark) {
  private var started: Option[SparkUI] = None

  def address(): String = synchronized {
    val context = spark.sparkContext
    if (context.ui.isEmpty && started.isEmpty) {
      val ui = SparkUI.create(Some(context), context.statusStore, context.conf, context.env.securityManager, context.appName, "", context.startTime)
      new SQLTab(spark.sharedState.statusStore, ui)
      ui.bind()
      ui.attachAllHandlers()
      started = Some(ui)
    }
    context.ui.orElse(started).get.webUrl
  }

  def stop(): Unit = synchronized(started.foreach(_.stop()))
}
