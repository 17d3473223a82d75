package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.SaveMode
import org.apache.spark.sql.catalyst.TableIdentifier
import org.apache.spark.sql.catalyst.catalog.{CatalogTable, HiveTableRelation, SessionCatalog}
import org.apache.spark.sql.catalyst.plans.logical.{InsertIntoStatement, LogicalPlan}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.command._
import org.apache.spark.sql.execution.datasources.{InsertIntoHadoopFsRelationCommand, LogicalRelation, V1WriteCommand}

/** Refuses the metastore's tables that Spark would misread or damage, without listing files or partitions. */
final class HiveLimits(catalog: => SessionCatalog) extends Rule[LogicalPlan] {

  /** While resolving, since Spark then swaps an ORC or Parquet table for one that it remembers, with its old properties. */
  override def apply(plan: LogicalPlan): LogicalPlan = {
    plan.foreach {
      case relation: HiveTableRelation => refuseTransactional(relation.tableMeta)
      case insert: InsertIntoStatement => apply(insert.table)
      case _ =>
    }
    plan
  }

  def check(plan: LogicalPlan): Unit = plan.foreach {
    case relation: LogicalRelation => relation.catalogTable.foreach(refuseTransactional)
    // By name, since its package differs by version.
    case insert: InsertIntoHadoopFsRelationCommand
      if insert.fileIndex.exists(_.getClass.getSimpleName == "MetadataLogFileIndex") && (insert.mode == SaveMode.Append || insert.partitionColumns.nonEmpty) =>
      throw Writes.writtenByStream(insert.outputPath.toString)
    // Hive's own command is not named, since Spark can be built without it.
    case insert: V1WriteCommand => insert.productIterator.foreach {
      case table: CatalogTable => checkInsert(table)
      case Some(table: CatalogTable) => checkInsert(table)
      case _ =>
    }
    case load: LoadDataCommand => named(load.table).foreach { table =>
      refuseTransactional(table)
      refuseBucketed(table)
    }
    case command: TruncateTableCommand => named(command.tableName).foreach(refuseTransactional)
    case command: AlterTableAddPartitionCommand => named(command.tableName).foreach(refuseTransactional)
    case command: AlterTableDropPartitionCommand => named(command.tableName).foreach(refuseTransactional)
    case command: RepairTableCommand => named(command.tableName).foreach(refuseTransactional)
    case _ =>
  }

  private def named(name: TableIdentifier): Option[CatalogTable] = Some(name).filter(catalog.tableExists).map(catalog.getTableMetadata)

  private def checkInsert(table: CatalogTable): Unit = {
    refuseTransactional(table)
    refuseBucketed(table)
    if (HeaderedText.applies(table)) {
      throw new RefusedException(
        s"${table.qualifiedName} skips header or footer lines, which Spark does not write, so rows would be lost from each new file; " +
          "add files with LOAD DATA, or write to another table")
    }
  }

  private def refuseTransactional(table: CatalogTable): Unit =
    if (table.properties.exists { case (key, value) => key.equalsIgnoreCase("transactional") && value.equalsIgnoreCase("true") }) {
      throw new RefusedException(
        s"${table.qualifiedName} is a Hive ACID table, whose transactions Spark does not follow; " +
          "in Hive, copy it to a table that is not transactional, or use it through HiveServer2")
    }

  /** Spark has only Hive's older hash, and writes no buckets at all to an ORC or Parquet table that it has just read. */
  private def refuseBucketed(table: CatalogTable): Unit = if (DDLUtils.isHiveTable(table) && table.bucketSpec.nonEmpty) {
    throw new RefusedException(
      s"${table.qualifiedName} has Hive's buckets, which Spark does not fill as Hive expects; " +
        "write to it with Hive, or use bucket_by with a format such as parquet")
  }
}
