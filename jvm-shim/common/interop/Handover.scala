package org.apache.spark.sql.sparkbridge

import java.util.UUID
import java.util.concurrent.ConcurrentHashMap

/** Passes an object between two JNI libraries (`interop/j4rs.rs`), so that neither handles the other's pointers. */
object Handover {
  private val waiting = new ConcurrentHashMap[String, Option[AnyRef]]

  def leave(value: AnyRef): String = {
    val ticket = UUID.randomUUID.toString
    waiting.put(ticket, Option(value))
    ticket
  }

  def take(ticket: String): AnyRef = waiting.remove(ticket).orNull
}
