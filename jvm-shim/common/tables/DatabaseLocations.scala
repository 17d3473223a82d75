package org.apache.spark.sql.sparkbridge

import java.util.Locale

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.catalog.SessionCatalog
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.command.CreateDatabaseCommand

/** Puts a new database where Hive would. With no warehouse configured, Spark uses the working directory. */
final class DatabaseLocations(catalog: => SessionCatalog) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    case create: CreateDatabaseCommand if create.path.isEmpty =>
      val warehouse = new Path(catalog.getDatabaseMetadata(SessionCatalog.DEFAULT_DATABASE).locationUri)
      create.copy(path = Some(s"$warehouse/${create.databaseName.toLowerCase(Locale.ROOT)}.db"))
    case _ => plan
  }
}
