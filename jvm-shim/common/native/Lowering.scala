package org.apache.spark.sql.sparkbridge

import org.apache.spark.api.python.PythonEvalType
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical.{Filter, Join, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern
import org.apache.spark.sql.types.{ArrayType, IntegerType}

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
  private val MaxRepeatedNodes = 2000

  /**
   * Where an expression stands. It is not evaluated if one of `skips`, tried in order, is true. `canBatch`
   * says whether one batch can hold the columns that a call reads.
   */
  private final case class Place(skips: Vector[Expression], canBatch: AttributeSet => Boolean, loop: Option[Loop] = None) {
    def unless(more: Seq[Expression]): Place = copy(skips = skips ++ more)

    def guard: Expression = if (skips.isEmpty) Literal.TrueLiteral else CaseWhen(skips.map(_ -> Literal.FalseLiteral), Literal.TrueLiteral)
  }

  /** A lambda that runs once for each element of `array`, whose `variables` are that element and its index. */
  private final case class Loop(array: Expression, variables: Seq[NamedExpression], outside: Place)

  private val Anywhere = Place(Vector.empty, _ => true)
  private val InLambda = Place(Vector.empty, _ => false)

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
    case _: ArrayTransform | _: ArrayFilter if place.loop.isEmpty && hasCall(expression.children.last) =>
      val (array, lambda) = (lower(expression.children.head, place), expression.children.last.asInstanceOf[LambdaFunction])
      val variables = (lambda.arguments :+ NamedLambdaVariable("index", IntegerType, nullable = false)).take(2)
      val body = lower(lambda.function, InLambda.copy(loop = Some(Loop(array, variables, place))))
      expression.withNewChildren(Seq(array, lambda.copy(function = body, arguments = variables)))
    case lambda: LambdaFunction => lambda.mapChildren(lower(_, InLambda))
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
    val batched = place.loop.fold(byBatch(call, BatchCall(call.udf, overElements = false), arguments, place)) { loop =>
      // The arguments for all the elements are computed first, and the lambda then picks its result.
      val item = CreateNamedStruct(call.udf.arguments.names.toSeq.zip(arguments).flatMap { case (name, value) => Seq(Literal(name), value) })
      val items = ArrayTransform(loop.array, LambdaFunction(If(place.guard, item, Literal(null, item.dataType)), loop.variables))
      Some(items).filter(isRepeatable)
        .flatMap(items => byBatch(call, BatchCall(call.udf, overElements = true), Seq(items), loop.outside))
        .map(GetArrayItem(_, loop.variables.last, failOnError = false))
    }
    batched.getOrElse(RowCall(call.udf, call.name, arguments))
  }

  private def byBatch(call: RustCall, function: BatchCall, arguments: Seq[Expression], place: Place): Option[Expression] = {
    val (children, dataType) = (arguments :+ place.guard, if (function.overElements) ArrayType(call.dataType) else call.dataType)
    if (!isRepeatable(children.last) || !place.canBatch(AttributeSet(children))) None
    // Spark gives each call of this type a node of its own.
    else Some(PythonUDF(call.name, function, dataType, children, PythonEvalType.SQL_SCALAR_PANDAS_ITER_UDF, call.udf.deterministic))
  }

  private def isRepeatable(expression: Expression): Boolean =
    expression.deterministic && !becomesJoin(expression) && expression.map(_ => ()).size <= MaxRepeatedNodes

  private def becomesJoin(expression: Expression): Boolean = expression.exists {
    case _: ListQuery | _: Exists => true
    case _ => false
  }

  private def isNotTrue(condition: Expression): Expression = Not(EqualNullSafe(condition, Literal.TrueLiteral))
}
