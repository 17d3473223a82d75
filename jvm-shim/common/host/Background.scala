package org.apache.spark.sql.sparkbridge

import java.util.concurrent.{ScheduledExecutorService, ScheduledFuture, TimeUnit}

import org.apache.spark.util.ThreadUtils

/** The shim's helper threads. */
object Background {
  private lazy val timer: ScheduledExecutorService = ThreadUtils.newDaemonSingleThreadScheduledExecutor("sparkbridge-timer")

  def start(name: String)(work: => Unit): Thread = {
    val thread = new Thread(() => work, s"sparkbridge-$name")
    thread.setDaemon(true)
    thread.start()
    thread
  }

  /** `work` must be quick. */
  def every(millis: Long)(work: => Unit): ScheduledFuture[_] =
    timer.scheduleWithFixedDelay(() => work, millis, millis, TimeUnit.MILLISECONDS)
}
