package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Range, RepartitionOperation}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec
import org.apache.spark.sql.execution.columnar.InMemoryRelation

/** What `sql/typed/dataset` calls. */
object Datasets {
  /** A table without statistics claims the largest size. */
  private val MostGuessed = 10000

  def parallelism(session: Session): Long = session.spark.sparkContext.defaultParallelism.toLong

  /** Brings each group's blocks together, in order. Adaptive execution chooses the number of tasks. */
  def gather(frame: Frame): Frame =
    frame.session.frame(frame.table.repartition(frame.table.col("group")).sortWithinPartitions("group", "order"))

  /** An estimate, since asking for the true number would run the plan's earlier stages. */
  def partitions(frame: Frame): Long = {
    val (cores, bytesPerTask) = (parallelism(frame.session), frame.session.spark.sessionState.conf.filesMaxPartitionBytes)
    def estimate(plan: LogicalPlan): Long = plan match {
      case shuffle: RepartitionOperation => shuffle.numPartitions.toLong
      case range: Range => range.numSlices.fold(cores)(_.toLong)
      case ArrowRelation(_, upload) => upload.partitions(cores.toInt).size.toLong
      case cached: InMemoryRelation =>
        val filling = cached.cachedPlan match {
          case adaptive: AdaptiveSparkPlanExec => adaptive.inputPlan
          case plain => plain
        }
        filling.collectFirst(Function.unlift((node: SparkPlan) => node.logicalLink)).fold(cores)(estimate)
      case _ if plan.children.isEmpty => (plan.stats.sizeInBytes / bytesPerTask).min(BigInt(MostGuessed)).toLong.max(cores)
      case _ => plan.children.map(estimate).sum
    }
    estimate(frame.table.queryExecution.optimizedPlan)
  }
}
