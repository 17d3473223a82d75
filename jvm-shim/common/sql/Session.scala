package org.apache.spark.sql.sparkbridge

import scala.util.Try
import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.util.Utils

/** What `sql/session.rs` calls. */
final class Session(val spark: Compat.Spark, val engine: Engine) extends SessionMember {
  private val context = engine.context
  private val classLoader = spark.sharedState.jarClassLoader
  val resources: Resources = engine.resources

  engine.sessions.add(this)

  override def session: Session = this

  /** Bridge threads serve any session, so each call brings this one's thread-local state. */
  def enter[T](work: => T): T = {
    if (!isActive()) throw new SessionStoppedException
    try engine.calls.around(Utils.withContextClassLoader(classLoader)(spark.withActive(work)))
    catch { case NonFatal(_) if !isActive() => throw new SessionStoppedException }
  }

  def frame(table: => Compat.Table): Frame = resources.duringStatement(new Frame(this, table))

  /** Refuses what belongs to an earlier context. */
  def requireOwn(member: SessionMember): Unit = if (member.session.engine ne engine) throw new SessionStoppedException

  def own(frame: Frame): Compat.Table = {
    requireOwn(frame)
    frame.table
  }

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

  def conf(key: String): String = spark.conf.getOption(key).orNull

  def setConf(key: String, value: String): Unit = spark.conf.set(key, value)

  def version(): String = spark.version

  def isLocal(): Boolean = context.isLocal

  def isActive(): Boolean = !context.isStopped

  def stop(): Unit = engine.submission.stop()
}
