package org.apache.spark.sql.sparkbridge

import org.apache.spark.api.python.PythonEvalType
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical.{Filter, Join, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern

/**
 * Replaces each [[RustCall]] with a call that can run: by batch wherever possible, and otherwise by row.
 *
 * A call by batch runs before the expression around it. So it gets a guard, made of that expression's
 * conditions, and sees only the rows that evaluation from left to right would have brought to it.
 */
object Lowering extends Rule[LogicalPlan] with PredicateHelper {
  /** Spark's set of patterns is closed, and its rules treat this one as an opaque, costly call. */
  val Pattern: TreePattern.TreePattern = TreePattern.SCALA_UDF

  /** A guard repeats the calls in it, with their guards, so a chain of them doubles at each link. */
  private val MaxGuardNodes = 2000

  /**
   * Where an expression stands. It is not evaluated if one of `skips`, tried in order, is true. `canBatch`
   * says whether one batch can hold the columns that a call reads.
   */
  private final case class Place(skips: Vector[Expression], canBatch: AttributeSet => Boolean) {
    def unless(more: Seq[Expression]): Place = copy(skips = skips ++ more)
  }

  private val Anywhere = Place(Vector.empty, _ => true)

  override def apply(plan: LogicalPlan): LogicalPlan =
    if (!plan.containsPattern(Pattern)) plan
    else plan.transformUpWithSubqueries(RustAggregate.split).transformUpWithSubqueries {
      case node if !node.expressions.exists(hasCall) => node
      case filter: Filter => filter.copy(condition = lowerConjuncts(filter.condition, Anywhere, Nil))
      case join: Join =>
        val sides = join.children.map(_.outputSet)
        // Spark moves a condition on both sides of an inner join into a filter above it.
        val place = if (join.joinType.isInstanceOf[InnerLike]) Anywhere else onOneOf(sides)
        join.copy(condition = join.condition.map(lowerConjuncts(_, place, sides)))
      case node => node.mapExpressions(lower(_, Anywhere))
    }

  private def hasCall(expression: Expression): Boolean = expression.containsPattern(Pattern) && expression.exists(_.isInstanceOf[RustCall])

  private def onOneOf(sides: Seq[AttributeSet]): Place = Place(Vector.empty, read => sides.exists(read.subsetOf))

  /** A row is dropped at its first conjunct that is not true. */
  private def lowerConjuncts(condition: Expression, place: Place, sides: Seq[AttributeSet]): Expression =
    splitConjunctivePredicates(condition).foldLeft(Vector.empty[Expression]) { (earlier, conjunct) =>
      // Spark tests subqueries last. And a call on one side of a join, a key perhaps, runs before the join.
      val read = conjunct.collect { case call: RustCall => call.references }
      val side = if (read.forall(columns => sides.exists(columns.subsetOf))) sides.find(side => read.exists(_.subsetOf(side))) else None
      val guards = earlier.filter(guard => !becomesJoin(guard) && side.forall(guard.references.subsetOf))
      earlier :+ lower(conjunct, place.unless(guards.map(isNotTrue)))
    }.reduce(And(_, _))

  private def lower(expression: Expression, place: Place): Expression = expression match {
    case _ if !expression.containsPattern(Pattern) => expression
    case call: RustCall => lowerCall(call, place)
    case lambda: LambdaFunction => lambda.mapChildren(lower(_, Place(Vector.empty, _ => false)))
    case aggregate: AggregateExpression =>
      val filter = aggregate.filter.map(lower(_, Anywhere))
      aggregate.withNewChildren(lower(aggregate.aggregateFunction, Anywhere.unless(filter.map(isNotTrue).toList)) +: filter.toList)
    // Its children are the condition of the semi-join that it will become.
    case subquery: SubqueryExpression =>
      val inner = subquery.plan.outputSet
      subquery.mapChildren(lower(_, Place(Vector.empty, read => read.subsetOf(inner) || read.intersect(inner).isEmpty)))
    case _ =>
      expression.withNewChildren(expression.children.foldLeft(Vector.empty[Expression]) { (earlier, child) =>
        earlier :+ (if (child.containsPattern(Pattern)) lower(child, place.unless(skipsAfter(expression, earlier))) else child)
      })
  }

  /** The conditions under which `parent` does not evaluate the child that follows `earlier`. */
  private def skipsAfter(parent: Expression, earlier: Vector[Expression]): Seq[Expression] = parent match {
    case _: If | _: CaseWhen =>
      val conditions = earlier.grouped(2).map(_.head).toVector
      if (earlier.size % 2 == 0) conditions else conditions.init :+ isNotTrue(conditions.last)
    case _: And => earlier.map(Not(_))
    case _: Or => earlier
    case _: Coalesce => earlier.map(IsNotNull(_))
    case _: NaNvl => earlier.map(first => Not(IsNaN(first)))
    case _ => Nil
  }

  private def lowerCall(call: RustCall, place: Place): Expression = {
    val arguments = Coercion.convert(call.udf.function.label, call.children.map(lower(_, place)), call.udf.arguments)
    val guard = if (place.skips.isEmpty) Literal.TrueLiteral else CaseWhen(place.skips.map(_ -> Literal.FalseLiteral), Literal.TrueLiteral)
    val repeatable = guard.deterministic && !becomesJoin(guard) && guard.map(_ => ()).size <= MaxGuardNodes
    if (repeatable && place.canBatch(AttributeSet(arguments :+ guard))) {
      // Spark gives each call of this type a node of its own.
      PythonUDF(call.name, BatchCall(call.udf), call.dataType, arguments :+ guard, PythonEvalType.SQL_SCALAR_PANDAS_ITER_UDF, call.udf.deterministic)
    } else {
      RowCall(call.udf, call.name, arguments)
    }
  }

  private def becomesJoin(expression: Expression): Boolean = expression.exists {
    case _: ListQuery | _: Exists => true
    case _ => false
  }

  private def isNotTrue(condition: Expression): Expression = Not(EqualNullSafe(condition, Literal.TrueLiteral))
}
