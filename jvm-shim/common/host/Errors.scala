package org.apache.spark.sql.sparkbridge

import scala.util.Try

import org.apache.hadoop.security.KerberosAuthException
import org.apache.spark.SparkThrowable

final class SessionStoppedException(val reason: Option[String] = None) extends IllegalStateException("the Spark session has stopped")

/** Spark cannot start as asked. */
final class LaunchException(message: String) extends RuntimeException(message)

/** A Rust function failed, or its worker did. */
final class RustFunctionException(message: String) extends RuntimeException(message)

/** The shim cannot use an argument from Rust. */
final class RefusedException(message: String) extends IllegalArgumentException(message)

/** Describes exceptions for `jvm/exception.rs`. */
object Errors {
  private val MaxCauses = 32
  private val MaxFrames = 256

  def causes(error: Throwable): List[Throwable] = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).take(MaxCauses).toList.distinct

  def describe(error: Throwable): Array[AnyRef] = {
    val chain = causes(error)
    chain.collectFirst {
      case stopped: SessionStoppedException => Array[AnyRef]("stopped", stopped.reason.orNull)
      case failure: LaunchException => Array[AnyRef]("launch", failure.getMessage)
      case failure: RustFunctionException => Array[AnyRef]("function", failure.getMessage)
      case refusal: RefusedException => Array[AnyRef]("argument", refusal.getMessage)
    }.orElse(MetastoreFaults.in(chain).map(fault => Array[AnyRef]("metastore", fault.getMessage)))
      .getOrElse(Array("spark", chain.map(link).toArray[AnyRef]))
  }

  private def link(error: Throwable): AnyRef = {
    val classified = Some(error).collect { case classified: SparkThrowable => classified }
    Array[AnyRef](
      error.getClass.getName,
      message(error),
      classified.map(Compat.errorClass).orNull,
      classified.flatMap(error => Try(error.getSqlState).toOption).orNull,
      error.getStackTrace.take(MaxFrames).map(frame => s"\tat $frame\n").mkString)
  }

  private def message(error: Throwable): String = error match {
    case _: StackOverflowError => "the query nests too deeply for the JVM's stack"
    case _: OutOfMemoryError => s"the JVM is out of memory (${error.getMessage}); raise spark.driver.memory or spark.executor.memory"
    // Java's own words for a missing key are that it cannot obtain a password.
    case login: KerberosAuthException if login.getKeytabFile != null =>
      s"cannot log in to Kerberos: check that the keytab holds a current key for the principal, and that krb5.conf names its realm (${login.getMessage.trim})"
    case _ =>
      // A failed job's message quotes its task's whole stack trace.
      val isTrace = (line: String) => line.startsWith("\tat ") || line.startsWith("\t... ") || line == "Driver stacktrace:"
      Option(error.getMessage).getOrElse(error.getClass.getName).split('\n').filterNot(isTrace).mkString("\n").trim
  }
}
