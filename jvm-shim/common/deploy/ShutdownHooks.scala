package org.apache.spark.deploy.sparkbridge

/** For a JVM whose process ends or is replaced without `Runtime.exit`. */
object ShutdownHooks {
  def run(): Unit = {
    val shutdown = Class.forName("java.lang.Shutdown").getDeclaredMethod("shutdown")
    shutdown.setAccessible(true)
    shutdown.invoke(null)
  }
}
