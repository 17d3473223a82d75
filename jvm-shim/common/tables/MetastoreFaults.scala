package org.apache.spark.sql.sparkbridge

/** The metastore cannot be reached or opened. */
final class MetastoreException(message: String) extends RuntimeException(message)

/** Finds the cause in what Hive throws, which is many wrappers deep and names no address. */
object MetastoreFaults {
  private val Transport = """TTransportException: (?:[\w.]+Exception: )?([^\n]*)""".r
  private val Booted = """Another instance of Derby may have already booted the database ([^\n]*)\.""".r

  /** The running context's service. */
  @volatile var address = ""

  def inUse(directory: String): MetastoreException = new MetastoreException(
    s"another process has the embedded metastore in $directory open; stop that one, choose another directory, " +
      "or share a service with .metastore(\"thrift://HOST:9083\")")

  def in(chain: List[Throwable]): Option[MetastoreException] = {
    // A catalog plugin or a JDBC driver may use Thrift or Derby too.
    val fromMetastore = chain.exists(_.getStackTrace.exists(_.getClassName.startsWith("org.apache.spark.sql.hive.client.")))
    val text = if (fromMetastore) chain.reverse.map(error => s"${error.getClass.getName}: ${error.getMessage}").mkString("\n") else ""
    chain.collectFirst { case fault: MetastoreException => fault }
      .orElse(Booted.findFirstMatchIn(text).map(found => inUse(found.group(1))))
      .orElse(Transport.findFirstMatchIn(text).map { found =>
        val reason = if (found.group(1) == "null") "the connection was closed" else found.group(1)
        new MetastoreException(s"cannot reach the Hive metastore at $address: $reason")
      })
  }
}
