package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.analysis.{PersistedView, ResolvedIdentifier}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, V2CreateTablePlan}
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension
import org.apache.spark.sql.execution.command._
import org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog

/** In a session without a metastore, refuses to save what would vanish with it. */
object Unkept {
  def refuse(plan: LogicalPlan): Unit = plan.foreach {
    case _: CreateDataSourceTableCommand | _: CreateDataSourceTableAsSelectCommand | _: CreateTableCommand | _: CreateTableLikeCommand => lost("table")
    case create: V2CreateTablePlan if inSessionCatalog(create.name) => lost("table")
    case create: CreateViewCommand if create.viewType == PersistedView => lost("view")
    // By name, since Spark can be built without Hive.
    case command: RunnableCommand if command.nodeName == "CreateHiveTableAsSelectCommand" => lost("table")
    case _ =>
  }

  /** An extension such as Delta's keeps names in the session's catalog, unless the name is a path. */
  private def inSessionCatalog(name: LogicalPlan): Boolean = name match {
    case name: ResolvedIdentifier => name.catalog.isInstanceOf[V2SessionCatalog] ||
      (name.catalog.isInstanceOf[DelegatingCatalogExtension] && !name.identifier.name.contains('/'))
    case _ => false
  }

  private def lost(kind: String): Unit = throw new RefusedException(
    s"this session has no metastore, so a $kind saved in it would be lost; " +
      "add .warehouse(\"DIR\") or .metastore(\"thrift://HOST:9083\") to the builder")
}
