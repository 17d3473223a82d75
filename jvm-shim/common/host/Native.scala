package org.apache.spark.sql.sparkbridge

/** The one way from the JVM into Rust (`jvm/callback.rs`). It exists only in the driver. */
object Native {
  @native def call(id: Long, method: String, arguments: Array[AnyRef]): AnyRef
}

/** A Rust callback, by its id. */
final case class RustObject(id: Long) {
  def call(method: String, arguments: Any*): AnyRef = {
    val boxed = arguments.map {
      case number: Int => Long.box(number.toLong)
      case other => other.asInstanceOf[AnyRef]
    }
    Native.call(id, method, boxed.toArray)
  }

  def ask(method: String, arguments: Any*): Boolean = call(method, arguments: _*) == java.lang.Boolean.TRUE

  def release(): Unit = call("release")
}
