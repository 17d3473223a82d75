package org.apache.spark.sql.sparkbridge

import org.apache.spark.{SparkContext, SparkEnv}
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode}
import org.apache.spark.sql.catalyst.plans.physical.{AllTuples, ClusteredDistribution, Distribution}
import org.apache.spark.sql.execution.{ColumnarToRowExec, SortExec, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.types.{Metadata, MetadataBuilder, StructType}

/** Which columns of `input` are what, for `apply/kinds/groups/cursor.rs`. */
final case class Roles(input: StructType, output: String, identity: Seq[Int], keys: Seq[Int], frames: Seq[Seq[Int]], origin: Option[Int]) {

  /** The roles travel in place of the first column's metadata. */
  def signature(isSorted: Boolean, maxWholeBytes: Long): Signature = {
    val roles = new MetadataBuilder().putBoolean("sorted", isSorted).putLong("max_whole_bytes", maxWholeBytes)
    def put(name: String, columns: Seq[Int]) = roles.putLongArray(name, columns.map(_.toLong).toArray)
    put("identity", identity)
    put("keys", keys)
    frames.zip(Seq("first", "second")).foreach { case (columns, name) => put(name, columns) }
    origin.foreach(column => roles.putLong("origin", column.toLong))
    if (input.head.metadata != Metadata.empty) roles.putString("metadata", input.head.metadata.json)
    Signature(Types.toJson(StructType(input.head.copy(metadata = roles.build()) +: input.tail)), output)
  }
}

final case class RustGroups(function: RustFunction, roles: Roles, input: Seq[Attribute], output: Seq[Attribute], child: LogicalPlan)
  extends UnaryNode with MultiInstanceRelation with UsesResources {

  override def resources: Seq[Resource] = function.resources
  override def producedAttributes: AttributeSet = outputSet
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))
  override protected def stringArgs: Iterator[Any] = Iterator(function, roles.keys.map(input), output)
  override protected def withNewChildInternal(newChild: LogicalPlan): RustGroups = copy(child = newChild)
}

/** Unless a partition is in order already, Rust groups it by hash if it fits in memory, and otherwise Spark sorts it. */
final case class RustGroupsExec(function: RustFunction, roles: Roles, input: Seq[Attribute], output: Seq[Attribute], child: SparkPlan)
  extends UnaryExecNode with ArrowOutput {

  private def identity = roles.identity.map(input)

  override def producedAttributes: AttributeSet = outputSet
  override def requiredChildDistribution: Seq[Distribution] = Seq(if (identity.isEmpty) AllTuples else ClusteredDistribution(identity))
  override protected def stringArgs: Iterator[Any] = Iterator(function, roles.keys.map(input), output)

  override protected def layouts(): RDD[Layout] = {
    val (rustFunction, columnRoles, isLocal) = (function, roles, sparkContext.isLocal)
    val (columns, maxRows) = (ChunkSource.bind(input, child), ChunkSource.maxRows(conf))
    def setting(name: String) = Option(conf.getConfString(s"spark.sparkbridge.groups.$name", null)).map(JavaUtils.byteStringAsBytes)
    val (maxBytes, maxWholeBytes) = (setting("maxBytes"), setting("maxWholeBytes"))
    val whole = columns.map(_.ordinal) == child.output.indices
    val order = identity.map(SortOrder(_, Ascending))
    val sort = if (SortOrder.orderingSatisfies(child.outputOrdering, order)) None else Some(SortExec(order, global = false, child))
    (if (child.supportsColumnar) ColumnarToRowExec(child) else child).execute().mapPartitionsInternal { rows =>
      def chunks(source: Iterator[InternalRow]) = new RowChunkWriter(source, columns, whole, maxRows)
      // Joining a group's pieces copies them, so half is left for that.
      def start(isSorted: Boolean, writer: ChunkWriter) =
        Invocation.start(rustFunction, columnRoles.signature(isSorted, maxWholeBytes.getOrElse(NativeMemory.allowance / 2)), writer)
      sort.fold(start(isSorted = true, chunks(rows))) { sort =>
        val held = new HeldRows(rows, sort.output, maxRows, math.min(maxBytes.getOrElse(RustGroupsExec.defaultMaxBytes(isLocal)), RustGroupsExec.Ceiling))
        if (!rows.hasNext) start(isSorted = false, if (whole) held else chunks(held.drain()))
        else start(isSorted = true, chunks(sort.createSorter().sort(held.drain() ++ rows.map(held.toUnsafe))))
      }
    }
  }

  override protected def withNewChildInternal(newChild: SparkPlan): RustGroupsExec = copy(child = newChild)
}

object RustGroupsExec {

  /** With the chunk that passes it, this keeps a partition within Arrow's 32-bit offsets. */
  private val Ceiling = 1L << 30

  /** The rows are held on the heap and then in Rust, where a cluster counts them against the executor's overhead. */
  private def defaultMaxBytes(isLocal: Boolean): Long = {
    val (conf, heap) = (SparkEnv.get.conf, Runtime.getRuntime.maxMemory)
    if (isLocal) heap / 8 / math.max(SparkContext.numDriverCores(conf.get("spark.master")), 1)
    else {
      val overhead = conf.getSizeAsMb("spark.executor.memoryOverhead", s"${math.max(384, (heap >> 20) / 10)}m") << 20
      // A standalone executor takes all the cores unless it is told otherwise.
      math.min(heap / 8, overhead / 2) / conf.getInt("spark.executor.cores", Runtime.getRuntime.availableProcessors)
    }
  }
}
