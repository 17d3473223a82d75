package org.apache.spark.sql.sparkbridge

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, UnaryNode}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}

/** `input` holds the columns that the function was written for, whatever the optimiser does to the child. */
final case class RustStep(function: RustFunction, signature: Signature, input: Seq[Attribute], output: Seq[Attribute], child: LogicalPlan)
  extends UnaryNode with MultiInstanceRelation with UsesResources {

  override def resources: Seq[Resource] = function.resources

  override def producedAttributes: AttributeSet = outputSet

  /** Gives one side of a self-join its own columns. */
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))

  override protected def withNewChildInternal(newChild: LogicalPlan): RustStep = copy(child = newChild)
}

final case class RustStepExec(function: RustFunction, signature: Signature, input: Seq[Attribute], output: Seq[Attribute], child: SparkPlan)
  extends UnaryExecNode with ArrowOutput {

  override def producedAttributes: AttributeSet = outputSet

  override protected def layouts(): RDD[Layout] = {
    val (rustFunction, columns) = (function, signature)
    ChunkSource.mapChunks(child, input, mayReadAhead = true)(Invocation.start(rustFunction, columns, _))
  }

  override protected def withNewChildInternal(newChild: SparkPlan): RustStepExec = copy(child = newChild)
}
