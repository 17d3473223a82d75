package org.apache.spark.deploy.sparkbridge

import java.nio.file.{Files, Path, Paths}

import scala.util.{Failure, Success, Try}

import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkConf
import org.apache.spark.deploy.{SparkApplication, SparkSubmit, SparkSubmitArguments}
import org.apache.spark.util.SignalUtils

/** How an application ended, in its cluster manager's words. */
sealed trait Verdict

object Verdict {
  case object Succeeded extends Verdict
  case object Killed extends Verdict
  final case class Failed(status: Option[Int], reason: String) extends Verdict
  /** The manager no longer knows the application. */
  case object Forgotten extends Verdict
}

/** One application on one cluster manager. */
trait Manager {
  /** Returns what the cluster calls the application. */
  def submit(): String

  /** Empty while it waits or runs. */
  def verdict(): Option[Verdict]

  def kill(): Unit

  /** Passes on what a driver that crashed could not send. */
  def salvageOutput(): Unit

  def close(): Unit
}

/** What spark-submit made of its arguments, and the job's record (`jobs/record.rs`). */
final class Order(val record: Path, val submit: SparkSubmitArguments, val clientArguments: List[String]) {
  /** A Rust program's files (`jobs/command/entry.rs`). */
  val shipment: Path = record.resolve("shipment")
  val isProgram: Boolean = Files.isDirectory(shipment)

  def isCancelled: Boolean = Files.exists(record.resolve("cancel")) || !Files.exists(record)

  def environment(conf: SparkConf, mailbox: String, mainClass: String): Map[String, String] =
    conf.getAllWithPrefix("spark.sparkbridge.deploy.env.").toMap ++
      Map(Relay.MailboxVariable -> mailbox, ClusterDriver.MainClassVariable -> mainClass)
}

/**
 * Stands in for a driver that runs in the cluster: it prints what the driver prints, and ends with its status.
 * Only cancelling kills the application, which outlives a monitor that ends in any other way.
 */
final class Monitor extends SparkApplication {
  private val order = Monitor.order
  private val inbox = new Inbox(order.record.resolve("results"))
  /** While this exists, `supervise.sh` does not take the monitor's status for the application's. */
  private val undecided = order.record.resolve("in-cluster")

  override def start(arguments: Array[String], conf: SparkConf): Unit = {
    val manager = if (order.submit.master == "yarn") new Yarn(order, conf, inbox) else new Standalone(order, conf, inbox)
    Monitor.status = try follow(manager, submit(manager)) finally Try(manager.close())
  }

  private def submit(manager: Manager): String = {
    var submitting = Option(Thread.currentThread)
    // An upload can take longer than cancelling may.
    SignalUtils.register("TERM")(order.isCancelled && synchronized { submitting.foreach(_.interrupt()); true })
    val outcome = try Success(manager.submit()) catch { case error: Exception => Failure(error) }
    synchronized { submitting = None }
    Thread.interrupted()
    if (outcome.isFailure && order.isCancelled) Try(manager.kill())
    outcome.get
  }

  private def follow(manager: Manager, name: String): Int = {
    Try(Files.writeString(undecided, name))
    System.err.println(s"Submitted $name")
    val status = awaitVerdict(manager, name) match {
      case Verdict.Succeeded => Some(inbox.status.getOrElse(0))
      case Verdict.Killed =>
        if (!order.isCancelled) System.err.println(s"Error: $name was killed through its cluster manager")
        Some(Monitor.KilledStatus)
      case Verdict.Failed(status, reason) =>
        inbox.status.filter(_ != 0).orElse {
          System.err.println(s"$name failed: $reason")
          status.filter(_ != 0).orElse(Some(1))
        }
      case Verdict.Forgotten => inbox.status
    }
    if (status.contains(0) && !inbox.isComplete) System.err.println(s"The last output and the results of $name did not arrive")
    if (status.nonEmpty) Files.deleteIfExists(undecided)
    status.getOrElse(1)
  }

  private def awaitVerdict(manager: Manager, name: String): Verdict = {
    var complaint = ""
    // The cluster may be out of reach for a while, which says nothing about the application.
    def patiently[T](work: => T): Option[T] = Try(work).fold(error => {
      if (complaint != error.toString) System.err.println(s"Still following $name after: $error")
      complaint = error.toString
      None
    }, Some(_))
    val verdicts = Iterator.continually {
      if (order.isCancelled) patiently(manager.kill())
      Thread.sleep(Monitor.PollMillis)
      patiently(inbox.collect())
      patiently(manager.verdict()).flatten
    }
    val verdict = verdicts.collectFirst { case Some(verdict) => verdict }.get
    // YARN reports a kill before the driver hears of it.
    for (_ <- 1 to 6 if !inbox.isComplete && patiently(inbox.collect()).forall(_ => inbox.awaitsMore)) Thread.sleep(Monitor.PollMillis)
    if (!inbox.isComplete) Try(manager.salvageOutput())
    verdict
  }
}

object Monitor {
  private val PollMillis = 500L
  private val KilledStatus = 143
  private var order: Order = _
  private var status = 1

  /** Takes the record's directory, then spark-submit's arguments. */
  def main(arguments: Array[String]): Unit = {
    // Spark's own client would report every standalone driver as a success, and leave a cancelled application running.
    val submit = new SparkSubmit {
      override private[deploy] def prepareSubmitEnvironment(parsed: SparkSubmitArguments, hadoop: Option[Configuration]) = {
        val (clientArguments, classPath, conf, _) = super.prepareSubmitEnvironment(parsed, hadoop)
        order = new Order(Paths.get(arguments.head), parsed, clientArguments.toList)
        (clientArguments, classPath, conf, classOf[Monitor].getName)
      }
    }
    try submit.doSubmit(arguments.tail)
    catch { case error: Throwable => ClusterDriver.report(error) }
    System.exit(status)
  }
}
