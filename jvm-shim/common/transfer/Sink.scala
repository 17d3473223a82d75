package org.apache.spark.sql.sparkbridge

/** Where tasks send a result's chunks. Each method returns false once the receiver wants no more. */
trait Sink extends Serializable {
  def accept(partition: Int, attempt: Long, chunk: ChunkBuffer): Boolean

  /** Called on the driver, once per partition, with the attempt and the rows that count. */
  def commit(partition: Int, attempt: Long, firstRow: Long, endRow: Long): Boolean
}

/** `transfer/collect.rs` or `transfer/stream.rs`. */
final class RustSink(rust: RustObject) extends Sink {
  override def accept(partition: Int, attempt: Long, chunk: ChunkBuffer): Boolean =
    if (ExecutorLink.inDriver) rust.ask("chunk", partition, attempt, chunk.address, chunk.size)
    else ExecutorLink.askDriver[Boolean](DriverLink.Deliver(rust, partition, attempt, chunk.toBytes))

  override def commit(partition: Int, attempt: Long, firstRow: Long, endRow: Long): Boolean =
    rust.ask("commit", partition, attempt, firstRow, endRow)
}
