package org.apache.spark.sql.sparkbridge

import java.io.File

/** The JVM's half of `jvm/exit.rs`. */
object ProcessGuard {

  /** Runs in place of `Runtime.exit` and `Runtime.halt`. */
  def refuseExit(): Unit =
    throw new SecurityException("JVM code tried to exit the process" + Logs.lastError.fold("")(" after logging: " + _))

  /** Runs the shutdown hooks, as the JVM would when its last thread ends. */
  def shutDown(): Unit = {
    Submission.stopRunning()
    val shutdown = Class.forName("java.lang.Shutdown").getDeclaredMethod("shutdown")
    shutdown.setAccessible(true)
    shutdown.invoke(null)
    // The socket that `jstack` attaches through.
    new File(s"/tmp/.java_pid${ProcessHandle.current.pid}").delete()
  }
}
