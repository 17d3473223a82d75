package org.apache.spark.sql.sparkbridge

import org.apache.hadoop.security.UserGroupInformation
import org.apache.hadoop.security.UserGroupInformation.AuthenticationMethod
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.util.Utils

/**
 * Spark sets Hadoop's user for one thread, and counts on the others to inherit it. Threads from Rust never do, and
 * from Java 24 none does. They act as the login user, which is the account that runs the process unless it is set here.
 */
object Identity {
  /** For a thread that runs as the application's user. */
  def share(): Unit = UserGroupInformation.setLoginUser(UserGroupInformation.getCurrentUser)

  /** For spark-submit's thread. */
  def shareProxyUser(): Unit = if (UserGroupInformation.getCurrentUser.getAuthenticationMethod == AuthenticationMethod.PROXY) share()

  /** For a process that a cluster started, and whose user it named in `SPARK_USER`. */
  def assumeSparkUser(): Unit = if (UserGroupInformation.getCurrentUser.getShortUserName != Utils.getCurrentUserName()) {
    UserGroupInformation.setLoginUser(SparkHadoopUtil.get.createSparkUser())
  }
}
