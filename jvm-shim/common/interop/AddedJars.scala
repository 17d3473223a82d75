package org.apache.spark.sql.sparkbridge

import java.io.File
import java.net.URI
import java.nio.file.{Files, Path}
import java.util.UUID
import java.util.jar.JarFile

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.sql.catalyst.catalog.FunctionExpressionBuilder
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.util.Utils

/** The jars that were added to a running context. */
final class AddedJars(staging: File) {
  /** For each local jar, the private copy that Spark serves. Deleting a served file breaks every later query. */
  private val copies = mutable.Map.empty[Path, Path]

  /** Returns the local file, unless Spark finds the jars by itself. */
  def add(session: Session, location: String): Option[File] = synchronized {
    val context = session.engine.context
    def load(url: String) = session.spark.sessionState.resourceLoader.addJar(url)
    val scheme = Try(new URI(location).getScheme).toOption.flatMap(Option(_))
    if (scheme.exists(Set("ivy", "local"))) {
      load(location)
      None
    } else {
      val file = scheme match {
        case None => new File(location)
        case Some("file") => new File(new URI(location).getPath)
        // The driver's class loader reads few kinds of URL.
        case _ => Utils.doFetchFile(location, staging, s"${UUID.randomUUID}.download", context.conf, context.hadoopConfiguration)
      }
      copyOnce(file.toPath).foreach(copy => load(copy.toUri.toString))
      Some(file)
    }
  }

  private def copyOnce(jar: Path): Option[Path] = {
    if (!Files.isRegularFile(jar)) throw new RefusedException(s"there is no jar at $jar")
    try new JarFile(jar.toFile).close() catch { case error: java.io.IOException => throw new RefusedException(s"$jar is no jar: ${error.getMessage}") }
    if (copies.values.exists(Files.mismatch(_, jar) < 0)) None
    else if (copies.contains(jar.toRealPath())) {
      throw new RefusedException(s"$jar has changed since it was added, and the JVM keeps the old classes; stop the session and connect again")
    } else {
      copies(jar.toRealPath()) = Files.copy(jar, new File(staging, s"${UUID.randomUUID}.jar").toPath)
      copies.get(jar.toRealPath())
    }
  }
}

/** What `interop/mod.rs` calls to add code. */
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
      val hive = JavaObjects.require("org.apache.spark.sql.hive.HiveUDFExpressionBuilder$").getField("MODULE$").get(null)
      val build = (input: Seq[Expression]) => hive.asInstanceOf[FunctionExpressionBuilder].makeExpression(name, function, input)
      spark.sessionState.functionRegistry.createOrReplaceTempFunction(name, build, "hive")
    } else throw new RefusedException(s"$className is neither one of Spark's UDF0 to UDF22 nor a Hive function")
  }
}
