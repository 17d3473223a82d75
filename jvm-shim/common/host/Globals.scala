package org.apache.spark.sql.sparkbridge

import java.util.{Map => JavaMap, Properties}

import org.apache.hadoop.security.UserGroupInformation

/** The JVM-wide state that a session changes, so that the next one starts without it. */
final class Globals {
  private val properties = System.getProperties.clone().asInstanceOf[Properties]

  /**
   * Replaces what Java code sees as the environment, and gives to its children. The process's real
   * environment cannot be changed safely while Rust threads run.
   */
  def setEnvironment(variables: Map[String, String]): Unit = {
    // Never emptied, because a cluster manager's thread may be reading its secret from it.
    Globals.environment.keySet.removeIf(name => !variables.contains(name))
    variables.foreach { case (name, value) => addToEnvironment(name, value) }
  }

  def addToEnvironment(name: String, value: String): Unit = Globals.environment.put(name, value)

  /** Spark's settings, secrets among them, are copied into system properties. */
  def restore(): Unit = {
    // The login would pass to the next session, with tokens that YARN has cancelled. Inside a cluster it is not ours.
    if (properties.getProperty("spark.submit.deployMode") != "cluster") UserGroupInformation.setLoginUser(null)
    System.getProperties.stringPropertyNames.forEach { name =>
      if (properties.containsKey(name)) System.setProperty(name, properties.getProperty(name))
      else if (name.startsWith("spark.") || name == "SPARK_SUBMIT") System.clearProperty(name)
    }
  }
}

object Globals {
  private val environment = Reflection.read[JavaMap[String, String]](System.getenv, "m")
}
