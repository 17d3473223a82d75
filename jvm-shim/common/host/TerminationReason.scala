package org.apache.spark.sql.sparkbridge

import scala.util.{Failure, Try}

import org.apache.spark.SparkContext

/** Why a cluster manager ended the application. Spark only logs that. */
final class TerminationReason private {
  @volatile private var lines = List.empty[String]

  def text: Option[String] = Some(lines.mkString(" ")).filter(_.nonEmpty)

  /** A context that is turned away goes on starting, and then fails for another reason or is returned stopped. */
  def explaining(master: String)(start: => SparkContext): SparkContext = {
    val started = Try(start)
    val advice = if (master.startsWith("spark://")) " Check the address, Spark's version and spark.authenticate.secret." else ""
    text.fold(started)(reason => Failure(new LaunchException(s"cannot start on $master. $reason$advice"))).get
  }
}

object TerminationReason {
  private val Openings = List("YARN application has exited unexpectedly", "Diagnostics message:", "Application has been killed",
    "Exiting the driver due to executors being stopped")
  @volatile private var current = new TerminationReason

  def ofNextContext(): TerminationReason = {
    current = new TerminationReason
    current
  }

  def noteError(logger: String, message: String): Unit =
    if (logger.endsWith("SchedulerBackend") && Openings.exists(message.startsWith)) current.lines :+= message
}
