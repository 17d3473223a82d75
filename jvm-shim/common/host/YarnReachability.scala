package org.apache.spark.sql.sparkbridge

import java.io.IOException

import org.apache.hadoop.security.{AccessControlException, UserGroupInformation}
import org.apache.hadoop.yarn.client.api.YarnClient
import org.apache.hadoop.yarn.conf.YarnConfiguration
import org.apache.spark.SparkConf
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.util.Utils

/** Refuses quickly what YARN's client would retry in silence for a quarter of an hour or more. */
object YarnReachability {
  private val PatienceMillis = 10000L

  def check(conf: SparkConf): Unit = {
    val hadoop = new YarnConfiguration(SparkHadoopUtil.get.newConfiguration(conf))
    val replicated = hadoop.getBoolean(YarnConfiguration.RM_HA_ENABLED, false)
    val address = if (replicated) hadoop.get(YarnConfiguration.RM_HA_IDS) else hadoop.get(YarnConfiguration.RM_ADDRESS)
    if (address == YarnConfiguration.DEFAULT_RM_ADDRESS && hadoop.getResource(YarnConfiguration.YARN_SITE_CONFIGURATION_FILE) == null) {
      throw new LaunchException(s"there is no yarn-site.xml in $directories; name the directory that holds the cluster's")
    }
    // The cluster's own limit is for outlasting a restart, and still holds once the application runs.
    if (!conf.contains(s"spark.hadoop.${YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS}")) {
      hadoop.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, PatienceMillis)
      hadoop.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 1000)
      hadoop.setInt("ipc.client.connect.max.retries", 0)
      hadoop.setInt("ipc.client.connect.max.retries.on.timeouts", 0)
      hadoop.setLong("ipc.client.connect.timeout", 3000)
    }
    Utils.tryWithResource(YarnClient.createYarnClient()) { client =>
      client.init(hadoop)
      client.start()
      try client.getYarnClusterMetrics
      catch {
        case error: IOException =>
          val refused = Errors.causes(error).exists(_.isInstanceOf[AccessControlException]) || error.toString.contains("GSS initiate")
          throw new LaunchException(
            if (refused && UserGroupInformation.isSecurityEnabled) s"YARN needs a Kerberos login: run kinit, or give a keytab and its principal (${error.getMessage})"
            else s"cannot reach YARN's resource manager $address, with the settings in $directories: ${error.getMessage}")
      }
    }
  }

  private def directories: String =
    List("HADOOP_CONF_DIR", "YARN_CONF_DIR").flatMap(name => sys.env.get(name).map(path => s"$name ($path)")).mkString(" or ")
}
