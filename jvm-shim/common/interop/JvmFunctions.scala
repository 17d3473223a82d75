package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.catalog.FunctionExpressionBuilder
import org.apache.spark.sql.catalyst.expressions.Expression

/** What `interop/jars.rs` calls. */
object JvmFunctions {
  def addJar(session: Session, location: String): Unit = session.engine.jars.add(session, location)

  def registerClass(session: Session, name: String, className: String, returnType: String): Unit = {
    val function = JavaObjects.require(className)
    val spark = session.spark
    def inherits(prefix: String) = Members.ancestry(function).exists(_.getName.startsWith(prefix))
    if (inherits("org.apache.spark.sql.api.java.UDF")) spark.udf.registerJava(name, function.getName, Option(returnType).map(Types.parseType).orNull)
    else if (returnType != null) throw new RefusedException(s"$className tells its own return type; only Spark's UDF0 to UDF22 take one")
    else if (inherits("org.apache.spark.sql.expressions.UserDefinedAggregateFunction")) spark.udf.registerJavaUDAF(name, function.getName)
    else if (inherits("org.apache.hadoop.hive.ql.")) {
      // Through the builder itself, which needs no metastore.
      val hive = Reflection.scalaObject(JavaObjects.require("org.apache.spark.sql.hive.HiveUDFExpressionBuilder$"))
      val build = (input: Seq[Expression]) => hive.asInstanceOf[FunctionExpressionBuilder].makeExpression(name, function, input)
      spark.sessionState.functionRegistry.createOrReplaceTempFunction(name, build, "hive")
    } else throw new RefusedException(s"$className is neither one of Spark's UDF0 to UDF22 nor a Hive function")
  }
}
