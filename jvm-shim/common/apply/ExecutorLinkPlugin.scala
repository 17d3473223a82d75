package org.apache.spark.sql.sparkbridge

import java.io.File
import java.util.{Collections, Map => JavaMap}

import org.apache.spark.{SparkContext, SparkEnv, SparkFiles}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.util.ShutdownHookManager

/** Links each executor to the driver as it starts, and tidies up after its functions as it ends. */
final class ExecutorLinkPlugin extends SparkPlugin {
  override def driverPlugin(): DriverPlugin = new DriverPlugin {
    override def init(context: SparkContext, plugin: PluginContext): JavaMap[String, String] = {
      ExecutorLinkPlugin.driverLink = new DriverLink(context.env.rpcEnv)
      context.env.rpcEnv.setupEndpoint(DriverLink.Name, ExecutorLinkPlugin.driverLink)
      Collections.emptyMap()
    }
  }

  override def executorPlugin(): ExecutorPlugin = new ExecutorPlugin {
    private var ownDirectory: Option[File] = None
    private var neighbours: Option[Neighbours] = None

    override def init(plugin: PluginContext, settings: JavaMap[String, String]): Unit =
      if (plugin.executorID != SparkContext.DRIVER_IDENTIFIER) {
        Identity.assumeSparkUser()
        ownDirectory = Some(new File(SparkFiles.getRootDirectory()))
        // Only a standalone worker sets this.
        if (sys.env.contains("SPARK_EXECUTOR_DIRS")) neighbours = ownDirectory.map(new Neighbours(_))
        neighbours.foreach(_.clearDead())
        ExecutorLink.connect(SparkEnv.get) { case (name: String, withBundle: Boolean) => JobDirectories.delete(name, withBundle) }
        // An executor that is told to stop and then terminated does not get as far as its plugins.
        ShutdownHookManager.addShutdownHook(() => shutdown())
      }

    override def shutdown(): Unit = synchronized {
      WorkerPool.shutDown()
      DirectRun.forget(JobDirectories.Prefix)
      ownDirectory.foreach(JobDirectories.deleteAll)
      neighbours.foreach(_.clearDead())
    }
  }
}

object ExecutorLinkPlugin {
  /** That of the latest context, which executors reach before its constructor returns. */
  @volatile var driverLink: DriverLink = _
}
