package org.apache.spark.sql.sparkbridge

import java.net.URL
import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Collections, Enumeration}

import scala.jdk.CollectionConverters._

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSessionExtensionsProvider
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.{FunctionRegistry, UnresolvedFunction}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.UNRESOLVED_FUNCTION
import org.apache.spark.util.Utils

/** Registers MLlib's internal functions when a plan first needs one. It takes a fifth of start-up, in Scala's reflection. */
object LateMlFunctions extends Rule[LogicalPlan] {
  private val Provider = "org.apache.spark.sql.ml.InternalFunctionRegistration"
  private val ProviderLists = "META-INF/services/" + classOf[SparkSessionExtensionsProvider].getName

  /** Early releases leave this rule out of Hive's sessions, and Connect looks functions up before any rule runs. */
  def suits(conf: SparkConf): Boolean =
    conf.get("spark.sql.catalogImplementation", "") != "hive" && !conf.get("spark.plugins", "").contains("SparkConnectPlugin")

  /** The provider's object registers them as it is initialised. */
  def register(): Unit = if (Utils.classIsLoadable(Provider)) Utils.classForName[AnyRef](Provider + "$")

  /** Builds the session with the provider hidden from Java's `ServiceLoader`. */
  def session(builder: org.apache.spark.sql.classic.SparkSession.Builder): Compat.Spark = {
    val hiding = new ClassLoader(Utils.getContextOrSparkClassLoader) {
      override def getResources(name: String): Enumeration[URL] =
        if (name != ProviderLists) super.getResources(name)
        else Collections.enumeration(super.getResources(name).asScala.filterNot(listsOnlyProvider).toList.asJava)
    }
    Utils.withContextClassLoader(hiding)(builder.withExtensions(_.injectHintResolutionRule(_ => this)).getOrCreate())
  }

  private def listsOnlyProvider(list: URL): Boolean = {
    val text = new String(Utils.tryWithResource(list.openStream())(_.readAllBytes()), UTF_8)
    text.linesIterator.map(_.takeWhile(_ != '#').trim).filter(_.nonEmpty).toList == List(Provider)
  }

  /** Rules for hints run before functions are looked up. */
  override def apply(plan: LogicalPlan): LogicalPlan = plan.resolveExpressionsWithPruning(_.containsPattern(UNRESOLVED_FUNCTION)) {
    case call: UnresolvedFunction if call.isInternal && !FunctionRegistry.internal.functionExists(FunctionIdentifier(call.nameParts.last)) =>
      register()
      call
  }
}
