package org.apache.spark.sql.sparkbridge

import java.io.File

/** What `sql/shipping.rs`, `sql/job.rs` and `sql/packages` call. */
object Functions {
  /** `handles` are those in the function's context. With `ownWorkers` the job shares no worker with another. */
  def define(session: Session, label: String, code: Array[Byte], runner: AnyRef, job: ShippedHandle, handles: Array[AnyRef], ownWorkers: Boolean): RustFunction = {
    (Option(job).toList ++ handles).collect { case member: SessionMember => session.requireOwn(member) }
    val how = runner match {
      case program: Program => Right(WorkerKind.from(session.conf, program, Option(job).filter(_ => ownWorkers).map(_.name()), linked = !session.isLocal()))
      case id => Left(RustObject(Long.unbox(id)))
    }
    val counters = handles.collect { case counter: Counter => counter.name -> counter }.toMap
    val tallies = if (counters.isEmpty) None else Some(new Tallies(session.engine.context, counters))
    tallies.foreach(session.engine.context.register(_))
    val shipped = handles.toList.collect { case handle: ShippedHandle => handle.shipped }.distinct
    new RustFunction(label, code, how, Option(job).map(_.shipped), shipped, tallies, Scratch.from(session.conf))
  }

  def stagingPath(session: Session): String = session.engine.shipping.stagingPath()

  def shipFile(session: Session, path: String): ShippedHandle = new ShippedHandle(new Added(ship(session, path), session.engine.shipping), session)

  def perWorker(session: Session): ShippedHandle =
    new ShippedHandle(new Added(new File(stagingPath(session)).getName, session.engine.shipping), session)

  def counter(session: Session): Counter = new Counter

  def shipWorkers(session: Session, paths: Array[AnyRef]): Program =
    SeparatePrograms(Bridge.texts(paths).map(path => shipping(session).addWorker(new File(path).getAbsoluteFile)))

  def shimJar(session: Session): String = new File(getClass.getProtectionDomain.getCodeSource.getLocation.toURI).getPath

  def localProgram(path: String): Program = LocalProgram(path)

  def shipProgram(session: Session, executable: String, libraries: Array[AnyRef]): Program =
    ShippedProgram(ship(session, executable), Bridge.pairs(libraries).map { case (name, path) => name -> ship(session, path) })

  private def ship(session: Session, path: String): String = shipping(session).add(path)

  private def shipping(session: Session): Shipping = {
    val isolation = "spark.sql.artifact.isolation.enabled"
    if (session.conf(isolation) == "true") throw new RefusedException(s"files cannot be shipped to executors while $isolation is true")
    session.engine.shipping
  }
}

/** Rust's hold on a job, a broadcast value or per-worker state. */
final class ShippedHandle(val shipped: Shipped, override val session: Session) extends SessionMember {
  private val hold = session.resources.hold(Set(shipped))

  def name(): String = shipped.name

  def stagedPath(): String = session.engine.shipping.staged(shipped.name).getPath

  def close(): Unit = hold.close()
}
