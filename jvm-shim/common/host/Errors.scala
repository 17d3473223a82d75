package org.apache.spark.sql.sparkbridge

import scala.util.Try

import org.apache.spark.SparkThrowable

final class SessionStoppedException extends IllegalStateException("the Spark session has stopped")

/** A Rust function failed, or its worker did. */
final class RustFunctionException(message: String) extends RuntimeException(message)

/** The shim cannot use an argument from Rust. */
final class RefusedException(message: String) extends IllegalArgumentException(message)

/** Describes exceptions for `jvm/exception.rs`. */
object Errors {
  private val MaxCauses = 32
  private val MaxFrames = 256

  def describe(error: Throwable): Array[AnyRef] = {
    val chain = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).take(MaxCauses).toList.distinct
    chain.collectFirst {
      case _: SessionStoppedException => Array[AnyRef]("stopped")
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
    case _ =>
      // A failed job's message quotes its task's whole stack trace.
      val isTrace = (line: String) => line.startsWith("\tat ") || line.startsWith("\t... ") || line == "Driver stacktrace:"
      Option(error.getMessage).getOrElse(error.getClass.getName).split('\n').filterNot(isTrace).mkString("\n").trim
  }
}
