package org.apache.spark.deploy.sparkbridge

import java.nio.file.{Files, Paths}

import scala.util.{Failure, Success, Try}

import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkConf
import org.apache.spark.deploy.{SparkApplication, SparkSubmit, SparkSubmitArguments}
import org.apache.spark.util.SignalUtils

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
    val manager = if (order.submit.master == "yarn") new YarnManager(order, conf, inbox) else new StandaloneManager(order, conf, inbox)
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
    val status = awaitFinalState(manager, name) match {
      case FinalState.Succeeded => Some(inbox.status.getOrElse(0))
      case FinalState.Killed =>
        if (!order.isCancelled) System.err.println(s"Error: $name was killed through its cluster manager")
        Some(Monitor.KilledStatus)
      case FinalState.Failed(status, reason) =>
        inbox.status.filter(_ != 0).orElse {
          System.err.println(s"$name failed: $reason")
          status.filter(_ != 0).orElse(Some(1))
        }
      case FinalState.Forgotten => inbox.status
    }
    if (status.contains(0) && !inbox.isComplete) System.err.println(s"The last output and the results of $name did not arrive")
    if (status.nonEmpty) Files.deleteIfExists(undecided)
    status.getOrElse(1)
  }

  private def awaitFinalState(manager: Manager, name: String): FinalState = {
    var complaint = ""
    // The cluster may be out of reach for a while, which says nothing about the application.
    def patiently[T](work: => T): Option[T] = Try(work).fold(error => {
      if (complaint != error.toString) System.err.println(s"Still following $name after: $error")
      complaint = error.toString
      None
    }, Some(_))
    val polls = Iterator.continually {
      if (order.isCancelled) patiently(manager.kill())
      Thread.sleep(Monitor.PollMillis)
      patiently(inbox.collect())
      patiently(manager.finalState()).flatten
    }
    val state = polls.collectFirst { case Some(state) => state }.get
    // YARN reports a kill before the driver hears of it.
    for (_ <- 1 to 6 if !inbox.isComplete && patiently(inbox.collect()).forall(_ => inbox.awaitsMore)) Thread.sleep(Monitor.PollMillis)
    if (!inbox.isComplete) Try(manager.salvageOutput())
    state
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
