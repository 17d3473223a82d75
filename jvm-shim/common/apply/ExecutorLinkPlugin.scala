package org.apache.spark.sql.sparkbridge

import java.util.{Collections, Map => JavaMap}

import org.apache.spark.{SparkContext, SparkEnv}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}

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
    override def init(plugin: PluginContext, settings: JavaMap[String, String]): Unit =
      if (plugin.executorID != SparkContext.DRIVER_IDENTIFIER) {
        ExecutorLink.connect(SparkEnv.get) { case JobDirectories.Delete(name) => JobDirectories.delete(name) }
      }

    override def shutdown(): Unit = {
      WorkerPool.shutDown()
      if (!ExecutorLink.inDriver) JobDirectories.deleteAll()
    }
  }
}

object ExecutorLinkPlugin {
  /** That of the latest context, which executors reach before its constructor returns. */
  @volatile var driverLink: DriverLink = _
}
