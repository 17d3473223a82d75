package org.apache.spark.sql.sparkbridge

import java.io.File

import org.apache.spark.deploy.sparkbridge.ShutdownHooks

/** The JVM's half of `jvm/exit.rs`. */
object ProcessGuard {

  /** Runs in place of `Runtime.exit` and `Runtime.halt`. */
  def refuseExit(): Unit = {
    HostedDriver.noteExit(requestedStatus)
    GuestJob.current.foreach(_.exit(requestedStatus))
    YTsaurus.noteExit()
    throw new SecurityException(s"JVM code tried to exit the process with status $requestedStatus" + Logs.lastError.fold("")(" after logging: " + _))
  }

  /** The hook has no argument, so this reads that of `Runtime.exit` or `halt` from the stack. */
  private def requestedStatus: Int = {
    def invoke(owner: String, name: String, target: AnyRef) = Reflection.callDeclared(Class.forName(s"java.lang.$owner"), name, target)
    val walker = invoke("LiveStackFrame", "getStackWalker", null).asInstanceOf[StackWalker]
    // In these two frames the status is still needed, so even compiled code has kept it.
    val positions = Map("java.lang.Shutdown.exit" -> 0, "java.lang.Runtime.halt" -> 1)
    def position(frame: StackWalker.StackFrame) = positions.get(s"${frame.getClassName}.${frame.getMethodName}")
    val frame = walker.walk[StackWalker.StackFrame](_.filter(position(_).nonEmpty).findFirst.get)
    val slot = invoke("LiveStackFrame", "getLocals", frame).asInstanceOf[Array[AnyRef]](position(frame).get)
    Long.unbox(invoke("LiveStackFrame$PrimitiveSlot", "longValue", slot)).toInt
  }

  /** Runs the shutdown hooks, as the JVM would when its last thread ends. */
  def shutDown(): Unit = {
    Submission.stopRunning()
    ShutdownHooks.run()
    // The socket that `jstack` attaches through.
    new File(s"/tmp/.java_pid${ProcessHandle.current.pid}").delete()
  }
}
