package org.apache.spark.sql.sparkbridge

import java.nio.file.{Files, Paths}
import java.util.concurrent.{CompletableFuture, TimeUnit}
import java.util.jar.JarFile

import scala.util.control.ControlThrowable

import org.apache.spark.sql.SparkSession
import org.apache.spark.util.Utils

/** An existing job's run inside a session. */
final class GuestJob private (session: Session) {
  /** The first exit status stands, as it would in a process. */
  private val status = new CompletableFuture[Int]
  private val jobs = new JobScope(session.engine.context)
  private val group = new ThreadGroup("job") {
    override def uncaughtException(thread: Thread, error: Throwable): Unit =
      if (!error.isInstanceOf[GuestJob.Exit]) super.uncaughtException(thread, error)
  }
  @volatile private var stopped = false
  @volatile private var failure: Throwable = _

  def noteStop(): Unit = stopped = true

  def exit(code: Int): Nothing = {
    status.complete(code)
    throw new GuestJob.Exit
  }

  /** `main` returns the job's status. It gets a thread of its own, which the threads that it starts inherit from. */
  private def run(main: => Int): Array[AnyRef] = {
    val scopes = jobs :: JobScope.current
    val body: Runnable = () => try {
      GuestJob.running.set(this)
      status.complete(session.spark.withActive(JobScope.within(scopes)(try main finally awaitOwnThreads())))
    } catch {
      case error: Throwable =>
        if (!status.isDone) failure = error
        status.complete(1)
    }
    val thread = new Thread(group, body, "main", GuestJob.StackBytes)
    thread.setDaemon(false)
    thread.start()
    try while (!status.isDone) {
      JobScope.check()
      if (!session.isActive()) throw session.stopped
      thread.join(50)
    } finally {
      status.complete(1)
      jobs.cancel()
      // After an exit or a cancellation.
      if (!stopped) ownThreads.foreach(_.interrupt())
      thread.interrupt()
      thread.join(GuestJob.UnwindMillis)
      // Those of the job's other threads.
      jobs.cancelJobs()
    }
    Array(Long.box(status.get(0, TimeUnit.SECONDS).toLong), Option(failure).map(Errors.describe).orNull)
  }

  private def ownThreads: List[Thread] = {
    val threads = new Array[Thread](group.activeCount * 2 + 1)
    threads.take(group.enumerate(threads)).filterNot(_.isDaemon).toList
  }

  /** A JVM outlasts `main` for these. Once the job has stopped Spark, they have no more to do with it. */
  private def awaitOwnThreads(): Unit = {
    def others = ownThreads.filter(_ ne Thread.currentThread)
    while (!stopped && !status.isDone && others.nonEmpty) others.take(1).foreach(_.join(50))
  }
}

/** What `interop/guest.rs` calls. */
object GuestJob {
  private val StackBytes = 16L << 20
  private val UnwindMillis = 2000L
  private val running = new InheritableThreadLocal[GuestJob]

  /** Neither `catch (Exception e)` nor `NonFatal` takes it. */
  private final class Exit extends ControlThrowable

  def current: Option[GuestJob] = Option(running.get).filterNot(_.status.isDone)

  /** Returns the status, and the exception that ended the job if one did. Its settings and streams do not outlast it. */
  def host(session: Session)(main: => Int): Array[AnyRef] = JobScope.holding(session.guestLock) {
    val streams = session.spark.streams.active.map(_.runId.toString).toSet
    val (conf, catalogs) = (session.spark.sessionState.conf, session.spark.sessionState.catalogManager)
    val (settings, default) = (conf.getAllConfs, SparkSession.getDefaultSession)
    val (catalog, database) = (catalogs.currentCatalog.name, catalogs.currentNamespace)
    try new GuestJob(session).run(main)
    finally {
      val others = streams ++ session.engine.streams.all.map(_.runId)
      session.spark.streams.active.filterNot(query => others(query.runId.toString)).foreach(query => Utils.tryLogNonFatalError(query.stop()))
      (conf.getAllConfs.keySet -- settings.keySet).foreach(conf.unsetConf)
      settings.foreach { case (key, value) => if (conf.getConfString(key, null) != value) conf.setConfString(key, value) }
      catalogs.setCurrentCatalog(catalog)
      if (!catalogs.currentNamespace.sameElements(database)) catalogs.setCurrentNamespace(database)
      default.foreach(SparkSession.setDefaultSession)
      session.resources.sweep()
    }
  }

  def runMain(session: Session, jar: String, className: String, arguments: Array[AnyRef]): Array[AnyRef] = {
    val location = session.engine.jars.add(session, jar)
    def named = location.flatMap(file => Utils.tryWithResource(new JarFile(file.toFile))(jar => Option(jar.getManifest)))
      .flatMap(manifest => Option(manifest.getMainAttributes.getValue("Main-Class")))
    val name = Option(className).orElse(named).getOrElse(throw new RefusedException(s"$jar names no Main-Class; give one with main_class"))
    // Not initialised yet: its static code is part of the job.
    val mainClass = JavaObjects.require(name, initialise = false)
    val origin = Option(mainClass.getProtectionDomain.getCodeSource).map(source => Paths.get(source.getLocation.toURI))
    for (copy <- location; loaded <- origin if Files.isRegularFile(loaded) && Files.mismatch(copy, loaded) >= 0) {
      val hasClass = Utils.tryWithResource(new JarFile(copy.toFile))(_.getEntry(name.replace('.', '/') + ".class") != null)
      if (hasClass) throw new RefusedException(s"the session already has another jar's $name, which would run instead; connect again, or submit $jar")
    }
    val main = Members.named(mainClass, "main").find(member => member.isStatic && member.parameters.toList == List(classOf[Array[String]]))
      .getOrElse(throw new RefusedException(s"$name has no public static main(String[])"))
    host(session) {
      main.run(null, Array(Bridge.texts(arguments).toArray))
      0
    }
  }
}
