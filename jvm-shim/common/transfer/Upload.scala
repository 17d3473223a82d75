package org.apache.spark.sql.sparkbridge

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.{LeafNode, LogicalPlan, Statistics}
import org.apache.spark.sql.execution.LeafExecNode

/** Batches that `transfer/upload.rs` keeps, with each one's row count and size. `firsts`, unless empty, has each task's first batch. */
final class Upload(val rust: RustObject, @transient val rows: Array[Long], @transient val bytes: Array[Long], @transient val firsts: Array[Long])
  extends Resource with Serializable {

  override def release(): Unit = Upload.readers.whenUnused(rust)(rust.release())

  override def toString: String = s"Arrow#${rust.id}"

  /** Consecutive batches for each task. */
  def partitions(cores: Int): Seq[Range] = {
    val starts = if (firsts.isEmpty) startsBySize(cores) else firsts.map(_.toInt).toVector
    starts.zip(starts.tail :+ bytes.length).map { case (start, end) => start until end }
  }

  /** Enough tasks to use every core, but none tiny or huge. */
  private def startsBySize(cores: Int): Seq[Int] = {
    val total = bytes.sum
    val target = math.min(math.max(total / cores + 1, Upload.MinTaskBytes), Upload.MaxTaskBytes)
    val tasks = bytes.scanLeft(0L)(_ + _).init.map(_ / target)
    0 +: tasks.indices.drop(1).filter(batch => tasks(batch) != tasks(batch - 1))
  }
}

object Upload {
  private val MinTaskBytes = 64L << 10
  private val MaxTaskBytes = 128L << 20
  /** A cancelled task can outlive its frame, and must not find the memory gone. */
  private val readers = new Leases[RustObject]

  def read(rust: RustObject, batches: Iterator[Int], columns: Array[Long]): Iterator[Layout] = {
    val buffer = new PrivateBuffer
    readers.acquire(rust)
    val loan = new Loan(TaskContext.get())(try readers.release(rust) finally buffer.close())
    batches.map { batch =>
      loan.beforeRead()
      if (ExecutorLink.inDriver) Layout.inPlace(rust.call("inPlace", batch, columns).asInstanceOf[Array[Long]])
      else {
        buffer.setBytes(ExecutorLink.askDriver[Array[Byte]](DriverLink.Fetch(rust, batch, columns)))
        Layout.packed(buffer.address)
      }
    }
  }
}

final case class ArrowRelation(output: Seq[Attribute], upload: Upload) extends LeafNode with MultiInstanceRelation with UsesResources {
  override def resources: Seq[Resource] = Seq(upload)

  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))

  override def computeStats(): Statistics = Statistics(sizeInBytes = BigInt(upload.bytes.sum), rowCount = Some(BigInt(upload.rows.sum)))
}

/** `columns` are the positions of `output` in the uploaded batches. */
final case class ArrowScanExec(output: Seq[Attribute], columns: Seq[Int], upload: Upload) extends LeafExecNode with ArrowOutput {
  override protected def layouts(): RDD[Layout] = {
    val (rust, positions) = (upload.rust, columns.map(_.toLong).toArray)
    val partitions = upload.partitions(sparkContext.defaultParallelism)
    sparkContext.parallelize(partitions, partitions.size).mapPartitionsInternal(ranges => Upload.read(rust, ranges.flatten, positions))
  }

  override protected def stringArgs: Iterator[Any] = Iterator(output, upload)
}
