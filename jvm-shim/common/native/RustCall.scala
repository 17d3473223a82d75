package org.apache.spark.sql.sparkbridge

import org.apache.spark.{SparkContext, TaskContext}
import org.apache.spark.api.python.PythonFunction
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.trees.TreePattern
import org.apache.spark.sql.types.DataType

/** What the forms of a scalar function's call share. */
trait CallsUdf extends Expression with UserDefinedExpression with UsesResources {
  def udf: Udf

  override def resources: Seq[Resource] = udf.function.resources
  override def dataType: DataType = udf.result.dataType
  override def nullable: Boolean = true
  override lazy val deterministic: Boolean = udf.deterministic && children.forall(_.deterministic)
  override def prettyName: String = name
  override def toString: String = s"$name(${children.mkString(", ")})"
}

/** A call as it is analysed. [[Lowering]] replaces it with one that can run. */
final case class RustCall(udf: Udf, name: String, children: Seq[Expression]) extends Expression with CallsUdf with Unevaluable {
  override val nodePatterns: Seq[TreePattern.TreePattern] = Seq(Lowering.Pattern)

  override def checkInputDataTypes(): TypeCheckResult = Coercion.check(udf.function.label, children, udf.arguments)

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): RustCall = copy(children = newChildren)
}

/**
 * Rides in a `PythonUDF`, the one expression that Spark's optimiser knows must run by batch in a node of its
 * own. [[RustCallExec.Strategy]] plans that node, so no Python is involved. The call's last child is its guard.
 */
final case class BatchCall(udf: Udf, overElements: Boolean) extends PythonFunction {
  override def command: Seq[Byte] = Nil
  override def envVars: java.util.Map[String, String] = java.util.Map.of()
  override def pythonIncludes: java.util.List[String] = java.util.List.of()
  override def pythonExec: String = ""
  override def pythonVer: String = ""
  override def broadcastVars: Null = null
  override def accumulator: Null = null
}

/** A call in a place where rows cannot be batched, such as the lambda of a fold. Each is a batch of one row. */
final case class RowCall(udf: Udf, name: String, children: Seq[Expression]) extends Expression with CallsUdf with CodegenFallback {
  @transient private lazy val project = UnsafeProjection.create(RowCaller.columns(udf.arguments))

  override def toString: String = s"by_row(${super.toString})"

  override def eval(input: InternalRow): Any = {
    val (callee, arguments) = (udf, project(InternalRow.fromSeq(children.map(_.eval(input)))))
    val result =
      if (TaskContext.get() != null) RowCaller.call(callee, arguments)
      // The driver evaluates some expressions itself, to prune partitions for instance. Functions run only in tasks.
      else SparkContext.getActive.get.parallelize(Seq(arguments.copy()), 1).map(RowCaller.call(callee, _)).collect().head
    result.get(0, dataType)
  }

  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): RowCall = copy(children = newChildren)
}
