package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.analysis.FunctionRegistryBase
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.plans.logical.{Generate, LogicalPlan, OneRowRelation}
import org.apache.spark.sql.types._

/** A Rust function that gives one value for each row of arguments. Like [[RustFunction]], it equals only itself. */
final class Udf(val function: RustFunction, val arguments: StructType, val result: StructField, val deterministic: Boolean) extends Serializable {
  val signature: Signature = Signature(Types.toJson(arguments), Types.toJson(StructType(Seq(result))))

  override def toString: String = function.label
}

/** Rust's handle to a function of any kind. `build` makes a call from a name and arguments. */
final class Callee(override val session: Session, kind: String, val resources: Seq[Resource], val build: (String, Seq[Expression]) => Expression)
  extends SessionMember {

  def isTable: Boolean = kind == "udtf"

  def inColumn(arguments: Seq[Expression]): Expression = build(kind, arguments) match {
    case aggregate: AggregateFunction => aggregate.toAggregateExpression()
    case other => other
  }
}

/** What `sql/native/udf.rs` calls. */
object Udfs {
  def scalar(session: Session, functions: Array[AnyRef], arguments: String, result: String, names: Array[AnyRef], deterministic: Boolean): Callee = {
    require(names.isEmpty)
    val udf = new Udf(functions.head.asInstanceOf[RustFunction], Types.fromJson(arguments).asNullable, Types.fromJson(result).head, deterministic)
    new Callee(session, "udf", udf.function.resources, RustCall(udf, _, _))
  }

  /** The function returns an array of rows, which Spark's own generators expand. */
  def table(session: Session, functions: Array[AnyRef], arguments: String, result: String, names: Array[AnyRef], deterministic: Boolean): Callee = {
    val rows = scalar(session, functions, arguments, result, Array.empty, deterministic)
    val (columns, row) = (Bridge.texts(names), Types.fromJson(result).head.dataType.asInstanceOf[ArrayType].elementType)
    val expand: Expression => Generator = row match {
      case tuple: StructType if tuple.size == columns.size =>
        call => Inline(Cast(call, ArrayType(StructType(tuple.zip(columns).map { case (field, name) => field.copy(name = name) }))))
      case _ if columns.size == 1 => call =>
        val value = NamedLambdaVariable("value", row, nullable = true)
        Inline(ArrayTransform(call, LambdaFunction(CreateNamedStruct(Seq(Literal(columns.head), value)), Seq(value))))
      case _ => throw new RefusedException(s"the table function has ${columns.size} column names, but its rows are of type ${row.sql}")
    }
    new Callee(session, "udtf", rows.resources, (name, values) => expand(rows.build(name, values)))
  }

  def aggregate(session: Session, functions: Array[AnyRef], arguments: String, result: String, names: Array[AnyRef], deterministic: Boolean): Callee = {
    require(names.isEmpty)
    val (compact, finish) = (functions(0).asInstanceOf[RustFunction], functions(1).asInstanceOf[RustFunction])
    val udaf = new Udaf(compact, finish, Types.fromJson(arguments), Types.fromJson(result).head, deterministic)
    new Callee(session, "udaf", udaf.resources, (name, values) => RustAggregate(udaf, name, Literal(true) +: values))
  }

  def register(session: Session, callee: Callee, name: String): Unit = {
    if (name.isEmpty) throw new RefusedException("a function's name cannot be empty")
    val (state, engine) = (session.spark.sessionState, session.engine)
    session.resources.ofFunctions = () => registeredIn(engine)
    state.functionRegistry.createOrReplaceTempFunction(name, new Registered(callee.resources, callee.build(name, _)), "scala_udf")
    if (callee.isTable) {
      val table = (arguments: Seq[Expression]) =>
        Generate(callee.build(name, arguments).asInstanceOf[Generator], Nil, false, None, Nil, OneRowRelation())
      state.tableFunctionRegistry.createOrReplaceTempFunction(name, new Registered[LogicalPlan](callee.resources, table), "scala_udf")
    } else {
      val tables = state.tableFunctionRegistry
      for (id <- tables.listFunction() if state.conf.resolver(id.funcName, name) && tables.lookupFunctionBuilder(id).exists(_.isInstanceOf[Registered[_]])) {
        tables.dropFunction(id)
      }
    }
    session.resources.sweep()
  }

  private final class Registered[T](val resources: Seq[Resource], build: Seq[Expression] => T) extends (Seq[Expression] => T) with UsesResources {
    override def apply(arguments: Seq[Expression]): T = build(arguments)
  }

  /** Read from the registries, which SQL can drop names from and child sessions copy. */
  private def registeredIn(engine: Engine): Seq[Resource] = {
    def builders[T](registry: FunctionRegistryBase[T]): Seq[AnyRef] = registry.listFunction().flatMap(registry.lookupFunctionBuilder)
    val states = engine.sessions.toArray(Array.empty[Session]).toList.map(_.spark.sessionState)
    states.flatMap(state => builders(state.functionRegistry) ++ builders(state.tableFunctionRegistry))
      .collect { case user: UsesResources => user.resources }.flatten
  }
}
