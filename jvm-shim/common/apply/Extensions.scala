package org.apache.spark.sql.sparkbridge

import scala.collection.mutable

import com.fasterxml.jackson.databind.JsonNode
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.expressions.{Expression, ExpressionInfo, FunctionTableSubqueryArgumentExpression}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.internal.SQLConf

/** Gives an application with no Rust driver the functions in the jars that `sql/packages/jar.rs` wrote. */
final class Extensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    Planning.install(extensions)
    val functions = for (index <- Jars.indexes(); entry <- Jars.items(index.get("functions"))) yield new JarFunction(index, entry)
    for (alike <- functions.groupBy(_.name.toLowerCase).values if alike.size > 1) {
      throw new RefusedException(s"several sparkbridge jars have a function called ${alike.head.name}")
    }
    for (function <- functions) {
      val (id, info) = (FunctionIdentifier(function.name), new ExpressionInfo(getClass.getName, function.name))
      if (function.isScalar) extensions.injectFunction((id, info, function.call)) else extensions.injectTableFunction((id, info, function.step))
    }
  }
}

private final class JarFunction(index: JsonNode, entry: JsonNode) {
  val name: String = entry.get("name").asText
  val isScalar: Boolean = entry.hasNonNull("arguments")
  private val output = Types.fromJson(entry.get("output").asText)

  /** Spark compares a select list with its grouping by equality, so equal calls must share one function. */
  private val functions = mutable.Map.empty[WorkerKind, RustFunction]
  private val udfs = mutable.Map.empty[RustFunction, Udf]

  private def function(): RustFunction = synchronized {
    val (bundle, executables) = (index.get("bundle").asText, Jars.items(index.get("executables")).map(_.asText))
    val libraries = mutable.Map.empty[String, String]
    index.get("libraries").fieldNames.forEachRemaining(library => libraries(library) = index.get("libraries").get(library).asText)
    val program = if (index.get("built_separately").asBoolean) SeparatePrograms(executables) else ShippedProgram(executables.head, libraries.toMap)
    val kind = WorkerKind.from(SQLConf.get.getConfString(_, null), program, Some(bundle), linked = false)
    val (code, files) = (Jars.items(entry.get("code")).map(_.asInt.toByte).toArray, (executables ++ libraries.values).map(new InJar(_)))
    functions.getOrElseUpdate(kind, new RustFunction(entry.get("label").asText, code, Right(kind), Some(new InJar(bundle)), files, None, kind.scratch))
  }

  def call(arguments: Seq[Expression]): Expression = synchronized {
    val rust = function()
    def udf = new Udf(rust, Types.fromJson(entry.get("arguments").asText).asNullable, output.head, entry.get("deterministic").asBoolean)
    RustCall(udfs.getOrElseUpdate(rust, udf), name, arguments)
  }

  def step(arguments: Seq[Expression]): LogicalPlan = arguments match {
    // Later versions add fields for PARTITION BY and the like.
    case Seq(table: FunctionTableSubqueryArgumentExpression) if table.outerAttrs.isEmpty && table.productIterator.drop(3).forall(Set[Any](false, Nil)) =>
      val signature = Signature(Types.toJson(table.plan.schema), entry.get("output").asText)
      RustStep(function(), signature, table.plan.output, DataTypeUtils.toAttributes(output), table.plan)
    case _ => throw new RefusedException(s"$name takes one table and no clause, as in: SELECT * FROM $name(TABLE(a_view))")
  }
}
