package org.apache.spark.sql.sparkbridge

import java.util.concurrent.locks.ReentrantLock

import scala.util.control.NonFatal

import org.apache.spark.SparkException
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.util.Utils

/** What `sql/session.rs` calls. */
final class Session(val spark: Compat.Spark, val engine: Engine, isChild: Boolean) extends SessionMember {
  private val context = engine.context
  private val classLoader = spark.sharedState.jarClassLoader
  /** Stopping a child cancels its jobs alone. */
  private val childJobs = if (isChild) List(new JobScope(context)) else Nil
  /** Each existing job puts back the settings that it found, so they take turns. */
  val guestLock = new ReentrantLock
  val resources: Resources = engine.resources

  engine.sessions.add(this)

  override def session: Session = this

  /** Bridge threads serve any session, so each call brings this one's thread-local state. */
  def enter[T](work: => T): T = {
    if (!isActive()) throw stopped
    JobScope.check()
    try engine.calls.around(Utils.withContextClassLoader(classLoader)(spark.withActive(JobScope.within(childJobs)(work))))
    catch {
      case NonFatal(_) if !isActive() => throw stopped
      case failure: SparkException =>
        Compat.restartFailedCaches(spark)
        throw failure
    }
  }

  def stopped: SessionStoppedException = new SessionStoppedException(engine.termination.text)

  /** [[enter]] does the checking. */
  def checkRunning(): Unit = ()

  def newSession(): Session = {
    val child = spark.cloneSession()
    child.sessionState.catalog.clearTempTables()
    new Session(child, engine, isChild = true)
  }

  def frame(table: => Compat.Table): Frame = resources.duringStatement(new Frame(this, table))

  /** Refuses what belongs to an earlier context. */
  def requireOwn(member: SessionMember): Unit = if (member.session.engine ne engine) throw new SessionStoppedException

  def own(frame: Frame): Compat.Table = {
    requireOwn(frame)
    frame.table
  }

  def sql(statement: String): Frame = sqlWith(statement)(spark.sql(_))

  def sqlNamed(statement: String, names: Array[AnyRef], values: Array[AnyRef]): Frame =
    sqlWith(statement)(spark.sql(_, Bridge.texts(names).zip(Columns.decode(values, this)).toMap[String, Any]))

  def sqlPositional(statement: String, values: Array[AnyRef]): Frame =
    sqlWith(statement)(spark.sql(_, Columns.decode(values, this).toArray[Any]))

  private def sqlWith(statement: String)(analyse: String => Compat.Table): Frame =
    try frame(analyse(SqlText.checked(statement)))
    // A command may have dropped a view.
    finally resources.sweep()

  def table(name: String): Frame = frame(spark.table(name))

  def range(start: Long, end: Long): Frame = frame(spark.range(start, end).toDF())

  def upload(id: Long, schema: String, rows: Array[Long], bytes: Array[Long], firsts: Array[Long]): Frame = {
    val upload = new Upload(RustObject(id), rows, bytes, firsts)
    val table = Compat.tableOf(spark, ArrowRelation(DataTypeUtils.toAttributes(Types.fromJson(schema)), upload))
    Utils.tryWithResource(resources.hold(Set(upload)))(_ => frame(table))
  }

  def parseSchema(ddl: String): String = Types.toJson(Types.parse(ddl))

  def conf(key: String): String = spark.conf.getOption(key).orNull

  def setConf(key: String, value: String): Unit = spark.conf.set(key, value)

  def unsetConf(key: String): Unit = spark.conf.unset(key)

  def setCheckpointDir(directory: String): Unit = context.setCheckpointDir(directory)

  def version(): String = spark.version

  def isLocal(): Boolean = context.isLocal

  def isActive(): Boolean = !context.isStopped && !childJobs.exists(_.isCancelled)

  def stop(): Unit =
    if (!isChild) engine.submission.stop()
    else {
      engine.streams.stop(engine.streams.all.filter(_.session eq this))
      childJobs.foreach(_.cancel())
      close()
    }

  /** Lets go of a child's views. Its streams of batches may still be running. */
  def close(): Unit = if (engine.sessions.remove(this)) resources.sweep()
}
