package org.apache.spark.deploy.sparkbridge

/** How an application ended, in its cluster manager's words. */
sealed trait FinalState

object FinalState {
  case object Succeeded extends FinalState
  case object Killed extends FinalState
  final case class Failed(status: Option[Int], reason: String) extends FinalState
  /** The manager no longer knows the application. */
  case object Forgotten extends FinalState
}

/** One application on one cluster manager. */
trait Manager {
  /** Returns what the cluster calls the application. */
  def submit(): String

  /** Empty while it waits or runs. */
  def finalState(): Option[FinalState]

  def kill(): Unit

  /** Passes on what a driver that crashed could not send. */
  def salvageOutput(): Unit

  def close(): Unit
}
