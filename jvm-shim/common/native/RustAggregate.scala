package org.apache.spark.sql.sparkbridge

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, TypedImperativeAggregate}
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, LogicalPlan, Project, Window}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._

/** The two scalar functions of `apply/kinds/aggregate.rs`. */
final class Udaf(compacting: RustFunction, finishing: RustFunction, val arguments: StructType, result: StructField, deterministic: Boolean)
  extends Serializable {

  /** Either a partial state or one row's arguments. */
  val item: StructType = StructType(StructField("state", BinaryType) +: arguments)
  private val items = new StructType().add("items", ArrayType(item))
  val compact = new Udf(compacting, items, result.copy(dataType = BinaryType), deterministic)
  val finish = new Udf(finishing, items, result, deterministic)

  def resources: Seq[Resource] = compacting.resources ++ finishing.resources
}

/** What a group has gathered. The first item may be the state that all earlier ones were compacted into. */
final class Gathered {
  val items: mutable.ArrayBuffer[UnsafeRow] = mutable.ArrayBuffer.empty
  var compactedBytes, addedBytes = 0L

  def add(item: UnsafeRow): Unit = {
    items += item
    addedBytes += item.getSizeInBytes
  }
}

/**
 * Gathers each group's rows, and has Rust compact them into a partial state whenever there are enough to be worth
 * a call. Small groups cross only at the end, by batch: [[RustAggregate.split]] puts a scalar call over the result.
 *
 * The first child is true for rows that count. A pivot excludes rows by making every child null.
 */
final case class RustAggregate(
    udaf: Udaf, name: String, children: Seq[Expression], isSplit: Boolean = false, mutableAggBufferOffset: Int = 0, inputAggBufferOffset: Int = 0)
  extends TypedImperativeAggregate[Gathered] with UserDefinedExpression with UsesResources {

  override val nodePatterns: Seq[TreePattern.TreePattern] = Seq(Lowering.Pattern)

  override def resources: Seq[Resource] = udaf.resources
  override def dataType: DataType = if (isSplit) ArrayType(udaf.item) else udaf.finish.result.dataType
  override def nullable: Boolean = true
  override lazy val deterministic: Boolean = udaf.finish.deterministic && children.forall(_.deterministic)
  override def prettyName: String = name
  override def sql(isDistinct: Boolean): String = children.tail.map(_.sql).mkString(s"$name(${if (isDistinct) "DISTINCT " else ""}", ", ", ")")
  override protected def flatArguments: Iterator[Any] = children.tail.iterator

  override def checkInputDataTypes(): TypeCheckResult = Coercion.check(udaf.finish.function.label, children.tail, udaf.arguments)

  @transient private lazy val toItem = UnsafeProjection.create(udaf.item)
  @transient private lazy val itemValues = (Literal(null, BinaryType) +: children.tail).toArray
  @transient private lazy val ofState = UnsafeProjection.create(BoundReference(0, BinaryType, true) +: udaf.arguments.map(field => Literal(null, field.dataType)))
  @transient private lazy val toList = UnsafeProjection.create(udaf.compact.arguments)

  override def createAggregationBuffer(): Gathered =
    if (isSplit) new Gathered else throw new RefusedException(s"the function of ${udaf.finish} can be used only in an aggregation or a window")

  override def update(group: Gathered, input: InternalRow): Gathered = {
    if (children.head.eval(input) != null) group.add(toItem(new GenericInternalRow(itemValues.map(_.eval(input)))).copy())
    compacted(group, RustAggregate.BytesToHold)
  }

  override def merge(group: Gathered, other: Gathered): Gathered = {
    other.items.foreach(group.add)
    compacted(group, RustAggregate.BytesToHold)
  }

  override def eval(group: Gathered): Any = list(compacted(group, RustAggregate.BytesToPassOn))

  override def serialize(group: Gathered): Array[Byte] = toList(InternalRow(eval(group))).copy().getBytes

  override def deserialize(bytes: Array[Byte]): Gathered = {
    val (row, group) = (new UnsafeRow(1), new Gathered)
    row.pointTo(bytes, bytes.length)
    val items = row.getArray(0)
    for (index <- 0 until items.numElements) group.add(items.getStruct(index, udaf.item.size))
    group
  }

  private def list(group: Gathered) = new GenericArrayData(group.items.toArray[Any])

  /** A state that grows with its rows is rewritten only as often as it doubles. */
  private def compacted(group: Gathered, bytes: Long): Gathered = {
    if (group.addedBytes >= math.max(bytes, group.compactedBytes) && group.items.size > 1) {
      val state = ofState(RowCaller.call(udaf.compact, toList(InternalRow(list(group))))).copy()
      group.items.clear()
      group.items += state
      group.compactedBytes = state.getSizeInBytes.toLong
      group.addedBytes = 0
    }
    group
  }

  override def withNewMutableAggBufferOffset(offset: Int): RustAggregate = copy(mutableAggBufferOffset = offset)
  override def withNewInputAggBufferOffset(offset: Int): RustAggregate = copy(inputAggBufferOffset = offset)
  override protected def withNewChildrenInternal(newChildren: IndexedSeq[Expression]): RustAggregate = copy(children = newChildren)
}

object RustAggregate {
  private val BytesToHold = 64L << 10
  private val BytesToPassOn = 2L << 10

  /** Splits each aggregate into the gathering, and a scalar call that finishes it. */
  val split: PartialFunction[LogicalPlan, LogicalPlan] = {
    case node: Aggregate => node.transformExpressionsUp { case Whole(gathering, finish) => finish(gathering) }
    case node: Window if node.windowExpressions.exists(_.exists(Whole.unapply(_).nonEmpty)) =>
      val gatherings = mutable.ArrayBuffer.empty[NamedExpression]
      val finished = node.windowExpressions.map(_.transformDown { case window: WindowExpression =>
        val (function, finish) = Whole.unapply(window.windowFunction).getOrElse(window.windowFunction -> identity[Expression] _)
        gatherings += Alias(window.copy(windowFunction = function), "window")()
        finish(gatherings.last.toAttribute)
      }.asInstanceOf[NamedExpression])
      Project(node.child.output ++ finished, node.copy(windowExpressions = gatherings.toList))
  }

  /**
   * Spark takes an aggregate to be null for a correlated subquery's empty groups, unless it knows a constant.
   * Once split, that null is what was gathered, and it finishes as the state of no rows.
   */
  object SplitInSubqueries extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan =
      plan.transformAllExpressionsWithPruning(_.containsAllPatterns(Lowering.Pattern, TreePattern.PLAN_EXPRESSION)) {
        case subquery: SubqueryExpression => subquery.withNewPlan(subquery.plan.transformUpWithSubqueries(split))
      }
  }

  private object Whole {
    def unapply(expression: Expression): Option[(Expression, Expression => Expression)] = expression match {
      case whole @ AggregateExpression(function: RustAggregate, _, _, _, _) if !function.isSplit =>
        val RustAggregate(udaf, name, children, _, _, _) = function
        val converted = children.head +: Coercion.convert(udaf.finish.function.label, children.tail, udaf.arguments)
        Some(whole.copy(aggregateFunction = RustAggregate(udaf, name, converted, isSplit = true)) -> (items => RustCall(udaf.finish, name, Seq(items))))
      case _ => None
    }
  }
}
