package org.apache.spark.sql.sparkbridge

/** Spark 3.5's Connect server is a separate package, and cannot ask for a token. */
object ConnectServer {
  def start(session: Session, port: Long, token: String): AnyRef =
    throw new RefusedException(s"serving Spark Connect needs Spark 4, and this is ${session.version()}")

  def stop(): Unit = ()
}
