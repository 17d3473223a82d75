package org.apache.spark.sql.sparkbridge

import org.apache.spark.SparkConf
import org.apache.spark.util.Utils

/** The settings that suit a guest in another program's process. The user's own always win. */
object Defaults {
  private val Loopback = "127.0.0.1"

  def applyTo(conf: SparkConf, submission: Submission): Unit = {
    if (conf.get("spark.app.name", "") == classOf[Application].getName) conf.setAppName(submission.programName)
    // A session's own class loader makes every generated class ask the driver for missing ones, and hides
    // files added to the context.
    conf.setIfMissing("spark.sql.artifact.isolation.enabled", "false")
    // Without pools it behaves as FIFO does, and with FIFO a call's pool would be ignored.
    conf.setIfMissing("spark.scheduler.mode", "FAIR")
    conf.setIfMissing("spark.cleaner.referenceTracking.cleanCheckpoints", "true")
    // It takes a stack trace for each column expression, which could only point into this shim.
    conf.setIfMissing("spark.sql.dataFrameQueryContext.enabled", "false")
    val master = conf.get("spark.master")
    if (master.startsWith("local")) {
      conf.setIfMissing("spark.ui.enabled", "false")
      conf.getOption("spark.driver.bindAddress").orElse(conf.getOption("spark.driver.host")) match {
        case None => bindToLoopback(conf, submission.globals)
        // The web UI goes by this alone, and would otherwise listen everywhere.
        case Some(chosen) => if (System.getenv("SPARK_LOCAL_IP") == null) submission.globals.addToEnvironment("SPARK_LOCAL_IP", chosen)
      }
    }
    if (!conf.getBoolean("spark.ui.enabled", true) && !conf.getBoolean("spark.eventLog.enabled", false)) {
      // Every query is described for these two, at length by default.
      conf.setIfMissing("spark.sql.ui.explainMode", "simple")
    }
    if (Utils.isLocalMaster(conf)) {
      // Otherwise a task that runs out of memory makes the executor, which is this process, exit.
      conf.setIfMissing("spark.executor.killOnFatalError.depth", "0")
    } else {
      append(conf, "spark.jars", getClass.getProtectionDomain.getCodeSource.getLocation.toURI.toString)
    }
    append(conf, "spark.plugins", classOf[ExecutorLinkPlugin].getName)
  }

  /** Undoes what [[applyTo]] did outside the configuration. */
  def forget(): Unit = Reflection.field(Utils.getClass, "customHostname").set(Utils, None)

  private def bindToLoopback(conf: SparkConf, globals: Globals): Unit = if (System.getenv("SPARK_LOCAL_IP") == null) {
    conf.set("spark.driver.host", Loopback)
    // For the web UI, and for a local cluster's master, workers and executors.
    globals.addToEnvironment("SPARK_LOCAL_IP", Loopback)
    Utils.setCustomHostname(Loopback)
  }

  private def append(conf: SparkConf, key: String, item: String): Unit =
    conf.set(key, (conf.getOption(key).filter(_.nonEmpty).toList :+ item).mkString(","))
}
