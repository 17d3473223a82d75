package org.apache.spark.sql.sparkbridge

import java.util.Locale

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.analysis.ResolvedNamespace
import org.apache.spark.sql.catalyst.catalog.SessionCatalog
import org.apache.spark.sql.catalyst.plans.logical.{CreateNamespace, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.connector.catalog.CatalogV2Util
import org.apache.spark.sql.connector.catalog.SupportsNamespaces.PROP_LOCATION

/** Puts a new database where Hive would. With no warehouse configured, Spark uses the working directory. */
final class DatabaseLocations(catalog: => SessionCatalog) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case create: CreateNamespace if !create.properties.contains(PROP_LOCATION) => create.name match {
      case name: ResolvedNamespace if CatalogV2Util.isSessionCatalog(name.catalog) && name.namespace.size == 1 =>
        val warehouse = new Path(catalog.getDatabaseMetadata(SessionCatalog.DEFAULT_DATABASE).locationUri)
        create.copy(properties = create.properties + (PROP_LOCATION -> s"$warehouse/${name.namespace.head.toLowerCase(Locale.ROOT)}.db"))
      case _ => plan
    }
    case _ => plan
  }
}
