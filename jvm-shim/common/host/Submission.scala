package org.apache.spark.sql.sparkbridge

import java.util.concurrent.{CompletableFuture, ExecutionException}

import org.apache.spark.SparkConf
import org.apache.spark.deploy.{SparkApplication, SparkSubmit}
import org.apache.spark.internal.Logging

/** One pass through spark-submit. Its thread stays inside [[Application]] until the session is to stop. */
final class Submission private (arguments: Array[String], val programName: String) {
  val globals = new Globals
  private val started = new CompletableFuture[Session]
  private val stopRequested = new CompletableFuture[Unit]
  private val thread = new Thread(null, () => submit(), "sparkbridge-submit", Submission.StackBytes)

  private def submit(): Unit = {
    val failure =
      try {
        // `SparkSubmit.main` would exit on an error.
        new SparkSubmit().doSubmit(arguments)
        new RefusedException("spark-submit returned without starting a session; check `submit_args`")
      } catch { case error: Throwable => error }
    try globals.restore() finally started.completeExceptionally(failure)
  }

  def host(conf: SparkConf): Unit = {
    HostedDriver.adapt(conf)
    Identity.shareProxyUser()
    Engine.run(conf, this) { session =>
      started.complete(session)
      stopRequested.get()
    }
  }

  def stop(): Unit = {
    stopRequested.complete(())
    thread.join()
  }
}

object Submission {
  private val StackBytes = 16L << 20
  @volatile private var latest: Option[Submission] = None

  def start(arguments: Array[AnyRef], environment: Array[AnyRef], logLevel: String, programName: String): Session = {
    val submission = new Submission(HostedDriver.adapt(Bridge.texts(arguments)).toArray, programName)
    submission.globals.setEnvironment(Bridge.pairs(environment))
    // The lock keeps the warm-up from making Spark set up its own logging first.
    Logging.initLock.synchronized {
      if (latest.isEmpty) WarmUp.inBackground()
      Logs.configure(logLevel)
    }
    latest = Some(submission)
    submission.thread.setContextClassLoader(HostedDriver.classLoader.getOrElse(getClass.getClassLoader))
    submission.thread.setDaemon(true)
    submission.thread.start()
    try submission.started.get()
    catch { case failed: ExecutionException => throw failed.getCause }
  }

  def isItsThread: Boolean = latest.exists(_.thread eq Thread.currentThread)

  def stopRunning(): Unit = latest.foreach(_.stop())

  def host(conf: SparkConf): Unit = latest.foreach(_.host(conf))
}

/** The main class that spark-submit is given. */
final class Application extends SparkApplication {
  override def start(arguments: Array[String], conf: SparkConf): Unit = Submission.host(conf)
}
