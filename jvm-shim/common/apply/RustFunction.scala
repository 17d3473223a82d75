package org.apache.spark.sql.sparkbridge

/**
 * A Rust function from one stream of batches to another. `code` is opaque (`apply/function.rs`). Two are equal
 * only if they are the same object, so Spark's cache never answers for one function with another's rows.
 */
final class RustFunction(
    val label: String,
    val code: Array[Byte],
    val runner: Either[RustObject, WorkerKind],
    val job: Option[Shipped],
    handles: List[Shipped],
    val tallies: Option[Tallies],
    val scratch: Scratch) extends Serializable {

  def shipped: List[Shipped] = job.toList ++ handles

  /** What a plan that calls it must keep. */
  def resources: Seq[Resource] = shipped

  override def toString: String = label
}

/** The columns that a function is given and must return, each as [[Types.toJson]] writes them. */
final case class Signature(input: String, output: String) {
  override def toString: String = ""
}
