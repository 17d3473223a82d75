package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.Files
import java.util.concurrent.TimeUnit

import scala.util.Try
import scala.util.control.NonFatal

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.catalog.GlobalTempViewManager
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.util.Utils

/** What `sql/session.rs` calls. */
final class Session private (val spark: Compat.Spark, val scratch: File, submission: Submission) extends SessionMember {
  private val context = spark.sparkContext
  private val classLoader = spark.sharedState.jarClassLoader
  private val calls = new Barrier
  private val shipping = new Shipping(context, scratch, ExecutorLinkPlugin.driverLink, calls)
  val resources = new Resources(() => views)

  override def session: Session = this

  /** Bridge threads serve any session, so each call brings this one's thread-local state. */
  def enter[T](work: => T): T = {
    if (!isActive()) throw new SessionStoppedException
    try calls.around(Utils.withContextClassLoader(classLoader)(spark.withActive(work)))
    catch { case NonFatal(_) if !isActive() => throw new SessionStoppedException }
  }

  private def views: Iterable[LogicalPlan] = {
    val catalog = spark.sessionState.catalog
    // Null until first used. Asking for it would open the metastore.
    val global = Option(Reflection.read[GlobalTempViewManager](spark.sharedState, "globalTempViewManager"))
    val globalViews = global.toList.flatMap(views => views.listViewNames("*").flatMap(views.get))
    (catalog.getTempViewNames().flatMap(catalog.getRawTempView) ++ globalViews).flatMap(_.plan)
  }

  def frame(table: => Compat.Table): Frame = resources.duringStatement(new Frame(this, table))

  /** Refuses a frame from an earlier session. */
  def own(frame: Frame): Compat.Table = if (frame.session eq this) frame.table else throw new SessionStoppedException

  /** Parameters are positional if `names` is null. */
  def sql(statement: String, names: Array[AnyRef], parameters: Array[AnyRef]): Frame = {
    val (text, values) = (SqlText.checked(statement), if (parameters == null) Nil else Columns.decode(parameters, this))
    try frame(if (names == null && values.nonEmpty) spark.sql(text, values.toArray[Any]) else spark.sql(text, Option(names).toList.flatMap(Bridge.texts).zip(values).toMap[String, Any]))
    // A command may have dropped a view.
    finally resources.sweep()
  }

  def table(name: String): Frame = frame(spark.table(name))

  def range(start: Long, end: Long): Frame = frame(spark.range(start, end).toDF())

  def read(format: String, schema: String, options: Array[AnyRef], paths: Array[AnyRef]): Frame = frame {
    val reader = spark.read.options(Bridge.pairs(options))
    Option(format).foreach(reader.format)
    Option(schema).foreach(json => reader.schema(Types.fromJson(json)))
    Bridge.texts(paths).foreach(refuseHiddenFile)
    reader.load(Bridge.texts(paths): _*)
  }

  /** Spark would read such a file as having no rows. */
  private def refuseHiddenFile(path: String): Unit = {
    val name = path.substring(path.lastIndexOf('/') + 1)
    def isFile = Try(new Path(path).getFileSystem(context.hadoopConfiguration).getFileStatus(new Path(path)).isFile).getOrElse(false)
    if ((name.startsWith(".") || (name.startsWith("_") && !name.contains("="))) && isFile) {
      throw new RefusedException(s"Spark skips files whose names start with a dot or an underscore; rename $path")
    }
  }

  def upload(id: Long, schema: String, rows: Array[Long], bytes: Array[Long]): Frame = {
    val upload = new Upload(RustObject(id), rows, bytes)
    val table = Compat.tableOf(spark, ArrowRelation(DataTypeUtils.toAttributes(Types.fromJson(schema)), upload))
    Utils.tryWithResource(resources.hold(Set(upload)))(_ => frame(table))
  }

  def parseSchema(ddl: String): String = Types.toJson(Types.parse(ddl))

  def stagingPath(): String = shipping.stagingPath()

  def shipJob(bundle: String): JobHandle = new JobHandle(new Job(ship(bundle), shipping), this)

  def localProgram(path: String): Program = LocalProgram(path)

  def shipProgram(executable: String, libraries: Array[AnyRef]): Program =
    ShippedProgram(ship(executable), Bridge.pairs(libraries).map { case (name, path) => name -> ship(path) })

  private def ship(path: String): String = {
    val isolation = "spark.sql.artifact.isolation.enabled"
    if (conf(isolation) == "true") throw new RefusedException(s"files cannot be shipped to executors while $isolation is true")
    shipping.add(path)
  }

  def conf(key: String): String = spark.conf.getOption(key).orNull

  def setConf(key: String, value: String): Unit = spark.conf.set(key, value)

  def version(): String = spark.version

  def isLocal(): Boolean = context.isLocal

  def isActive(): Boolean = !context.isStopped

  def stop(): Unit = submission.stop()
}

object Session {

  /** Starts a session, lends it to `use`, and leaves nothing of it behind. */
  def run(conf: SparkConf, submission: Submission)(use: Session => Unit): Unit = {
    var cleanUps = List[() => Unit](() => Defaults.forget(), () => FileSystem.closeAll())
    def atEnd(cleanUp: => Unit): Unit = cleanUps ::= (() => cleanUp)
    try {
      Defaults.applyTo(conf, submission)
      val scratch = scratchDirectory(conf)
      atEnd(Utils.deleteRecursively(scratch))
      // Spark removes its own, by then empty, only when the process ends.
      atEnd(Utils.getOrCreateLocalRootDirs(conf).map(new File(_)).filter(_.getName.startsWith("spark-")).foreach(_.delete()))
      val catalogs = new Catalogs(conf, scratch)
      catalogs.configure()
      atEnd(catalogs.close())
      // Parts of Spark read their settings from here, so spark-submit does the same.
      conf.getAll.foreach { case (key, value) => System.setProperty(key, value) }
      atEnd(awaitLocalExecutors())
      atEnd(SparkContext.getActive.foreach(_.stop()))
      val spark = Compat.builder().config(conf).withExtensions(Planning.install).withExtensions(catalogs.guard).getOrCreate()
      val session = new Session(spark, scratch, submission)
      atEnd {
        spark.stop()
        session.resources.releaseAll()
        SparkSession.clearDefaultSession()
      }
      use(session)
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

/** Rust's hold on a job. */
final class JobHandle(val job: Job, val session: Session) {
  private val hold = session.resources.hold(Set(job))

  def close(): Unit = hold.close()
}
