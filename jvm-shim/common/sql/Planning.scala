package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.expressions.{And, InputFileBlockLength, InputFileBlockStart, InputFileName}
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._

/** Teaches Spark's planner the shim's nodes. */
object Planning {
  def install(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPlanNormalizationRule(_ => RustAggregate.SplitInSubqueries)
    extensions.injectPreCBORule(_ => Lowering)
    extensions.injectPlannerStrategy(_ => Strategy)
    extensions.injectPlannerStrategy(_ => RustCallExec.Strategy)
    extensions.injectColumnar(_ => Transitions)
  }

  private object Strategy extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case RustStep(function, signature, input, output, child) => Seq(RustStepExec(function, signature, input, output, planLater(child)))
      case RustGroups(function, roles, input, output, child) => Seq(RustGroupsExec(function, roles, input, output, planLater(child)))
      case PhysicalOperation(projections, filters, relation: ArrowRelation) =>
        val used = (projections ++ filters).flatMap(_.references).map(_.exprId).toSet
        val (columns, positions) = relation.output.zipWithIndex.filter { case (column, _) => used(column.exprId) }.unzip
        val scan = ArrowScanExec(columns, positions, relation.upload)
        val filtered = filters.reduceOption(And(_, _)).fold[SparkPlan](scan)(FilterExec(_, scan))
        Seq(if (projections == columns) filtered else ProjectExec(projections, filtered))
      case _ => Nil
    }
  }

  private object Transitions extends ColumnarRule {

    /** A call is several times quicker on batches than on rows. */
    override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
      override def apply(plan: SparkPlan): SparkPlan = {
        // A gathered batch can hold rows of several files.
        lazy val namesFiles = plan.exists(_.expressions.exists(_.exists {
          case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
          case _ => false
        }))
        plan.transformUp {
          case call: RustCallExec if call.givesVectors && !call.child.supportsColumnar => call.mapChildren {
            case ProjectExec(columns, batches) if batches.supportsColumnar && columns.forall(ChunkSource.sourceOf(_).nonEmpty) =>
              PickColumnsExec(columns, batches)
            case rows => if (GatherExec.suits(rows) && !namesFiles) GatherExec(rows) else rows
          }
        }
      }
    }

    /** These nodes take rows, so Spark need not convert for them. */
    override def postColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
      override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
        case step @ RustStepExec(_, _, _, _, RowToColumnarExec(rows)) => step.withNewChildren(Seq(rows))
        case gather @ GatherExec(RowToColumnarExec(rows)) => gather.withNewChildren(Seq(rows))
        case step @ RustGroupsExec(_, _, _, _, RowToColumnarExec(rows)) => step.withNewChildren(Seq(rows))
      }
    }
  }
}
