package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.Files
import java.util.concurrent.{ConcurrentHashMap, TimeUnit}

import scala.util.Try

import org.apache.hadoop.fs.FileSystem
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.catalog.GlobalTempViewManager
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.util.Utils

/** A Spark context, and all that its sessions share. */
final class Engine private (spark: Compat.Spark, val scratch: File, val catalogs: Catalogs, val submission: Submission, val termination: TerminationReason) {
  val context: SparkContext = spark.sparkContext
  val streams = new Streams
  val webUi = new WebUi(spark)
  val jars = new AddedJars(scratch)
  val calls = new Barrier(afterRunningJobs)
  val shipping = new Shipping(context, scratch, ExecutorLinkPlugin.driverLink, calls)
  val resources = new Resources(() => views)
  val sessions: java.util.Set[Session] = ConcurrentHashMap.newKeySet[Session]()

  /** Streaming queries, Connect's clients and JVM threads run jobs outside any call from Rust. */
  private def afterRunningJobs(action: () => Unit): Unit = Background.start("job-end") {
    def active = if (context.isStopped) Set.empty[Int] else context.statusTracker.getActiveJobIds().toSet
    // A job shows here a little after it was submitted.
    Thread.sleep(200)
    Try(context.listenerBus.waitUntilEmpty())
    val running = active
    while (running.exists(active)) Thread.sleep(200)
    action()
  }

  private def views: Iterable[LogicalPlan] = {
    // Null until first used. Asking for it would open the metastore.
    val global = Option(Reflection.read[GlobalTempViewManager](spark.sharedState, "globalTempViewManager"))
    val globalViews = global.toList.flatMap(views => views.listViewNames("*").flatMap(views.get))
    val catalogs = sessions.toArray(Array.empty[Session]).toList.map(_.spark.sessionState.catalog)
    (catalogs.flatMap(catalog => catalog.getTempViewNames().flatMap(catalog.getRawTempView)) ++ globalViews).flatMap(_.plan)
  }
}

object Engine {

  /** Starts a session, lends it to `use`, and leaves nothing of it behind. */
  def run(conf: SparkConf, submission: Submission)(use: Session => Unit): Unit = {
    var cleanUps = List[() => Unit](() => Defaults.forget(), () => FileSystem.closeAll())
    def atEnd(cleanUp: => Unit): Unit = cleanUps ::= (() => cleanUp)
    try {
      Defaults.applyTo(conf, submission)
      val master = conf.get("spark.master")
      if (master == "yarn" && Utils.isClientMode(conf)) YarnReachability.check(conf)
      val scratch = scratchDirectory(conf)
      atEnd(Utils.deleteRecursively(scratch))
      // Spark removes its own only when the process ends, and YARN's client leaves the settings there.
      atEnd(Utils.getOrCreateLocalRootDirs(conf).map(new File(_)).filter(_.getName.startsWith("spark-")).foreach(Utils.deleteRecursively))
      val catalogs = new Catalogs(conf, scratch)
      catalogs.configure()
      atEnd(catalogs.close())
      // Parts of Spark read their settings from here, so spark-submit does the same.
      conf.getAll.foreach { case (key, value) => System.setProperty(key, value) }
      atEnd(awaitLocalExecutors())
      atEnd(SparkContext.getActive.foreach(_.stop()))
      val termination = TerminationReason.ofNextContext()
      val builder = Compat.builder().sparkContext(termination.explaining(master)(new HostContext(conf))).config(conf)
      val spark = Compat.start(Seq(Planning.install _, catalogs.guard _, new RelationCaches().install _).foldLeft(builder)(_.withExtensions(_)))
      val engine = new Engine(spark, scratch, catalogs, submission, termination)
      atEnd {
        spark.stop()
        engine.resources.releaseAll()
        SparkSession.clearDefaultSession()
      }
      atEnd(engine.streams.stop(engine.streams.all))
      atEnd(ConnectServer.stop())
      atEnd(engine.webUi.stop())
      use(new Session(spark, engine, isChild = false))
    } finally cleanUps.foreach(cleanUp => Utils.tryLogNonFatalError(cleanUp()))
  }

  /** A local cluster tells its executors to end, and does not wait. */
  private def awaitLocalExecutors(): Unit = ProcessHandle.current.children.forEach { child =>
    if (child.info.commandLine.orElse("").contains("-Dspark.driver.port=")) child.onExit.get(15, TimeUnit.SECONDS)
  }

  /** In the first usable local directory. Spark itself would try to exit if there were none. */
  private def scratchDirectory(conf: SparkConf): File = {
    val roots = Utils.getConfiguredLocalDirs(conf).map(new File(_).getAbsoluteFile)
    // Spark remembers the directories of the JVM's first context.
    Utils.clearLocalRootDirs()
    val usable = roots.iterator.flatMap { root =>
      root.mkdirs()
      Try(Files.createTempDirectory(root.toPath, "sparkbridge-").toFile).toOption.toList
    }
    if (usable.hasNext) usable.next()
    else throw new RefusedException(s"cannot write to spark.local.dir (${roots.mkString(", ")})")
  }
}
