package org.apache.spark.sql.sparkbridge

import java.io.File
import java.util.concurrent.ConcurrentHashMap
import java.util.UUID

import org.apache.spark.api.python.{Py4JServer, PythonUtils}
import org.apache.spark.util.{CircularBuffer, Utils}

/** Runs a PySpark script against a session, through `interop/attach.py`. */
object PythonGuest {
  private val ReportedOutputBytes = 8192
  private val sessions = new ConcurrentHashMap[String, Compat.Spark]

  /** Called from Python. */
  def session(key: String): Compat.Spark = sessions.get(key)

  /** Returns what [[GuestJob.host]] does, and the end of the script's output. */
  def run(session: Session, python: String, launcher: String, pyFiles: Array[AnyRef], command: Array[AnyRef]): Array[AnyRef] = {
    val (conf, key, output) = (session.engine.context.conf, UUID.randomUUID.toString, new CircularBuffer(ReportedOutputBytes))
    val workers = Option(python).orElse(conf.getOption("spark.pyspark.python")).orElse(sys.env.get("PYSPARK_PYTHON")).getOrElse("python3")
    val driver = Option(python).orElse(conf.getOption("spark.pyspark.driver.python")).orElse(sys.env.get("PYSPARK_DRIVER_PYTHON")).getOrElse(workers)
    val builder = new ProcessBuilder(driver :: "-c" :: launcher :: key :: Bridge.texts(pyFiles).map(session.engine.jars.pythonModule).mkString(File.pathSeparator) :: Bridge.texts(command): _*)
    val environment = builder.redirectErrorStream(true).redirectInput(new File("/dev/null")).environment
    environment.put("PYTHONPATH", PythonUtils.mergePythonPaths(PythonUtils.sparkPythonPath, sys.env.getOrElse("PYTHONPATH", "")))
    environment.put("PYSPARK_PYTHON", workers)
    environment.put("PYTHONUNBUFFERED", "YES")
    Seq("SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED").foreach(environment.remove)
    sessions.put(key, session.spark)
    try GuestJob.host(session)(serve(session, builder, output)) :+ output.toString
    finally sessions.remove(key)
  }

  private def serve(session: Session, python: ProcessBuilder, output: CircularBuffer): Int = {
    var gateway: Py4JServer = null
    // Its threads are daemons if the one that makes them is. It listens on loopback, behind a secret.
    Background.start("py4j") {
      gateway = new Py4JServer(session.engine.context.conf)
      gateway.start()
    }.join()
    try {
      python.environment.put("PYSPARK_GATEWAY_PORT", gateway.getListeningPort.toString)
      python.environment.put("PYSPARK_GATEWAY_SECRET", gateway.secret)
      val process = python.start()
      val printer = Background.start("python-output") {
        Utils.tryLog(process.getInputStream.transferTo(new org.apache.commons.io.output.TeeOutputStream(System.err, output)))
      }
      try process.waitFor()
      finally {
        process.descendants.forEach(child => child.destroyForcibly())
        process.toHandle.destroyForcibly()
        if (!Thread.currentThread.isInterrupted) printer.join(1000)
      }
    } finally gateway.shutdown()
  }
}
