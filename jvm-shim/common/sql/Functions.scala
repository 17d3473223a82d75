package org.apache.spark.sql.sparkbridge

/** What `sql/shipping.rs` and `sql/job.rs` call. */
object Functions {
  def define(session: Session, label: String, code: Array[Byte], runner: AnyRef, job: JobHandle): RustFunction = {
    Option(job).foreach(session.requireOwn)
    val how = runner match {
      case program: Program => Right(program)
      case id => Left(RustObject(Long.unbox(id)))
    }
    new RustFunction(label, code, how, Option(job).map(_.job))
  }

  def stagingPath(session: Session): String = session.engine.shipping.stagingPath()

  def shipJob(session: Session, bundle: String): JobHandle = new JobHandle(new Job(ship(session, bundle), session.engine.shipping), session)

  def localProgram(path: String): Program = LocalProgram(path)

  def shipProgram(session: Session, executable: String, libraries: Array[AnyRef]): Program =
    ShippedProgram(ship(session, executable), Bridge.pairs(libraries).map { case (name, path) => name -> ship(session, path) })

  private def ship(session: Session, path: String): String = {
    val isolation = "spark.sql.artifact.isolation.enabled"
    if (session.conf(isolation) == "true") throw new RefusedException(s"files cannot be shipped to executors while $isolation is true")
    session.engine.shipping.add(path)
  }
}

/** Rust's hold on a job. */
final class JobHandle(val job: Job, override val session: Session) extends SessionMember {
  private val hold = session.resources.hold(Set(job))

  def close(): Unit = hold.close()
}
