package org.apache.spark.sql.sparkbridge

import java.nio.file.Files
import java.util.concurrent.{CompletableFuture, ExecutionException}
import java.util.concurrent.atomic.AtomicBoolean

import org.apache.spark.{SparkConf, SparkUserAppException}
import org.apache.spark.deploy.sparkbridge.{Bundle, ClusterDriver, Relay}
import org.apache.spark.util.Utils

/** Runs a cluster manager's main class inside the Rust program, and joins their two ends (`jobs/command/entry.rs`). */
object HostedDriver {
  /** The manager's thread for the application's `main`, which waits there while Rust's runs. */
  private final class Seat(val thread: Thread, val relay: Relay, val master: String, val name: String)

  private val seated = new CompletableFuture[Seat]
  private val status = new CompletableFuture[Int]
  private val ending = new AtomicBoolean
  private val PatienceMillis = 45000L
  private val Managers = List(ClusterDriver.YarnMain, "org.apache.spark.deploy.worker.WorkerWatcher", "java.lang.Terminator")
  @volatile private var process: Option[RustObject] = None
  @volatile private var hadContext = false

  private def seat: Option[Seat] = if (seated.isDone && !seated.isCompletedExceptionally) Some(seated.get) else None

  /** Returns when the manager wants the application to start. */
  def start(processId: Long, command: Array[AnyRef]): Unit = {
    process = Some(RustObject(processId))
    val words = Bridge.texts(command)
    Background.start("manager") {
      Thread.currentThread.setContextClassLoader(getClass.getClassLoader)
      try Reflection.invoke(Class.forName(words.head).getMethod("main", classOf[Array[String]]), null, Array(words.tail.toArray))
      catch { case error: Throwable => seated.completeExceptionally(error) }
    }
    try seated.get catch { case failed: ExecutionException => throw ClusterDriver.unwrap(failed.getCause) }
  }

  def hold(): Unit = {
    Identity.share()
    if (ClusterDriver.isOnYarn) Identity.assumeSparkUser()
    seated.complete(new Seat(Thread.currentThread, Relay.start(), System.getProperty("spark.master"), System.getProperty("spark.app.name")))
    if (status.get != 0) throw SparkUserAppException(status.get)
  }

  def classLoader: Option[ClassLoader] = seat.map(_.thread.getContextClassLoader)

  /**
   * The submitted settings are system properties by now. spark-submit adds the program's own, and fetches its jars,
   * as it would for a standalone client: for YARN it would leave them to an upload that is long past.
   */
  def adapt(arguments: List[String]): List[String] = seat.fold(arguments) { seat =>
    if (hadContext && ClusterDriver.isOnYarn) throw new RefusedException("in cluster mode, YARN allows an application only one session")
    val noDefaults = Files.writeString(Bundle.Unpacked.resolve("no-defaults"), "")
    val (options, application) = arguments.splitAt(arguments.lastIndexOf("--class"))
    List("--properties-file", noDefaults.toString, "--conf", s"spark.app.name=${seat.name}") ++ options ++
      List("--master", "spark://unused:1", "--deploy-mode", "client") ++ application
  }

  def adapt(conf: SparkConf): Unit = seat.foreach { seat =>
    if (conf.contains("spark.sparkbridge.warehouse")) {
      throw new RefusedException("an embedded warehouse would stay on whichever machine ran the driver; in cluster mode, use a metastore service")
    }
    conf.setMaster(seat.master).set("spark.submit.deployMode", "cluster")
    hadContext = true
  }

  /** The program is ending with this status. Shutdown hooks follow, and one of them tells YARN. */
  def finish(code: Long): Unit = seat.foreach { seat =>
    // The manager has already ended the application, and `abort` is about to end the process.
    if (ending.getAndSet(true)) Thread.sleep(Long.MaxValue)
    Background.start("stop")(Submission.stopRunning()).join(PatienceMillis)
    seat.relay.finish(Some(code.toInt))
    if (ClusterDriver.isOnYarn && code == 0) Utils.tryLogNonFatalError(registerWithYarn())
    status.complete(code.toInt)
    seat.thread.join(PatienceMillis)
  }

  /** YARN counts an application as failed unless it has registered, which Spark does only for a context. */
  private def registerWithYarn(): Unit = {
    val companion = Reflection.scalaObject(Class.forName(ClusterDriver.YarnMain + "$"))
    val master = Reflection.read[AnyRef](companion, "master")
    if (!Reflection.read[Boolean](master, "registered")) {
      val register = master.getClass.getDeclaredMethods.find(_.getName == "registerAM").get
      register.setAccessible(true)
      Reflection.invoke(register, master, Array(Utils.localHostName(), Int.box(-1), new SparkConf, None, Reflection.read[AnyRef](master, "appAttemptId")))
    }
  }

  /** Other JVM code may not end the process. The cluster manager may, and so may a signal from it. */
  def noteExit(code: => Int): Unit =
    if (process.nonEmpty && Thread.currentThread.getStackTrace.exists(frame => Managers.exists(frame.getClassName.startsWith))) {
      Thread.currentThread.setUncaughtExceptionHandler((_, _) => ())
      val failure = Some(code & 0xff).filter(_ != 0).getOrElse(1)
      // On another thread, since this one holds the lock that shutdown hooks run under.
      if (!ending.getAndSet(true)) Background.start("abort")(abort(failure))
    }

  private def abort(code: Int): Unit =
    try Background.start("stop") {
      seat.foreach(_.relay.finish(None))
      ProcessGuard.shutDown()
    }.join(PatienceMillis)
    finally process.foreach(_.call("exit", code))
}
