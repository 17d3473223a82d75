package org.apache.spark.sql.sparkbridge

import java.net.URI

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalog
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.types.StructType

/** What `sql/tables/catalog.rs` calls. Descriptions have the fields of `sql/tables/info.rs`, in order. */
object CatalogCalls {
  def currentCatalog(session: Session): String = session.spark.catalog.currentCatalog()

  def setCurrentCatalog(session: Session, name: String): Unit = session.spark.catalog.setCurrentCatalog(name)

  def listCatalogs(session: Session): Array[AnyRef] = session.spark.catalog.listCatalogs().collect().toList.map(_.name).toArray[AnyRef]

  def currentDatabase(session: Session): String = session.spark.catalog.currentDatabase

  def setCurrentDatabase(session: Session, name: String): Unit = session.spark.catalog.setCurrentDatabase(name)

  def listDatabases(session: Session): Array[AnyRef] = session.spark.catalog.listDatabases().collect().map(database)

  def getDatabase(session: Session, name: String): AnyRef = database(session.spark.catalog.getDatabase(name))

  def databaseExists(session: Session, name: String): Boolean = session.spark.catalog.databaseExists(name)

  def listTables(session: Session, database: String): Array[AnyRef] =
    session.spark.catalog.listTables(orCurrent(session, database)).collect().map(table)

  def getTable(session: Session, name: String): AnyRef = table(session.spark.catalog.getTable(name))

  def tableExists(session: Session, name: String): Boolean = session.spark.catalog.tableExists(name)

  def listColumns(session: Session, table: String): Array[AnyRef] = session.spark.catalog.listColumns(table).collect().map(column)

  def listPartitions(session: Session, name: String): Array[AnyRef] = {
    val table = Target.existing(session, name).definition.getOrElse {
      throw new RefusedException(s"$name keeps its partitions outside the metastore; for Iceberg, read the table $name.partitions")
    }
    val columns = table.partitionColumnNames.toList
    val partitions = if (columns.isEmpty) Nil else session.spark.sessionState.catalog.listPartitions(table.identifier)
    partitions.map { partition =>
      val values = columns.map(partition.spec).map(value => if (value == ExternalCatalogUtils.DEFAULT_PARTITION_NAME) null else value)
      Array[AnyRef](columns.toArray[AnyRef], values.toArray[AnyRef], partition.storage.locationUri.map(new Path(_).toString).orNull)
    }.toArray[AnyRef]
  }

  def listFunctions(session: Session, database: String): Array[AnyRef] =
    session.spark.catalog.listFunctions(orCurrent(session, database)).collect().map(function)

  def getFunction(session: Session, name: String): AnyRef = function(session.spark.catalog.getFunction(name))

  def functionExists(session: Session, name: String): Boolean = session.spark.catalog.functionExists(name)

  def createTable(session: Session, name: String, format: String, schema: String, description: String, options: Array[AnyRef]): Frame = {
    val source = Option(format).getOrElse(session.spark.sessionState.conf.defaultDataSourceName)
    session.spark.catalog.createTable(name, source, Option(schema).fold(new StructType)(Types.fromJson), description, Bridge.pairs(options))
    val target = Target.find(session, name)
    // A table over partitioned files would have no rows until its partitions were recovered.
    target.filter(_.definition.exists(_.partitionColumnNames.nonEmpty)).foreach(target => session.spark.catalog.recoverPartitions(target.name))
    session.table(target.fold(name)(_.name))
  }

  def dropTempView(session: Session, name: String): Boolean = try session.spark.catalog.dropTempView(name) finally session.resources.sweep()

  def dropGlobalTempView(session: Session, name: String): Boolean = try session.spark.catalog.dropGlobalTempView(name) finally session.resources.sweep()

  def cacheTable(session: Session, name: String): Unit = session.spark.catalog.cacheTable(name)

  def uncacheTable(session: Session, name: String): Unit = session.spark.catalog.uncacheTable(name)

  def isCached(session: Session, name: String): Boolean = session.spark.catalog.isCached(name)

  def clearCache(session: Session): Unit = session.spark.catalog.clearCache()

  def refreshTable(session: Session, name: String): Unit = session.spark.catalog.refreshTable(name)

  def refreshByPath(session: Session, path: String): Unit = {
    session.spark.catalog.refreshByPath(path)
    // Spark refreshes only cached rows, and not the lists of files that it keeps for tables.
    session.spark.sessionState.catalog.invalidateAllCachedTables()
  }

  def recoverPartitions(session: Session, name: String): Unit = session.spark.catalog.recoverPartitions(name)

  private def orCurrent(session: Session, database: String): String = Option(database).getOrElse {
    // A bare name would be looked up in the metastore first.
    val catalogs = session.spark.sessionState.catalogManager
    (catalogs.currentCatalog.name +: catalogs.currentNamespace).map(quoteIdentifier).mkString(".")
  }

  private def namespace(parts: Array[String]): AnyRef = Option(parts).toList.flatMap(_.toList).toArray[AnyRef]

  private def database(found: catalog.Database): AnyRef = {
    // The metastore's is escaped as a URI, which Spark would not take back as a path.
    val location = Option(found.locationUri).map(text => if (found.catalog == "spark_catalog") new Path(new URI(text)).toString else text)
    Array[AnyRef](found.name, found.catalog, found.description, location.orNull)
  }

  private def table(found: catalog.Table): AnyRef = Array[AnyRef](found.name, found.catalog, namespace(found.namespace), found.description, found.tableType)

  private def column(found: catalog.Column): AnyRef =
    Array[AnyRef](found.name, found.description, found.dataType, Boolean.box(found.nullable), Boolean.box(found.isPartition), Boolean.box(found.isBucket))

  private def function(found: catalog.Function): AnyRef =
    Array[AnyRef](found.name, found.catalog, namespace(found.namespace), found.description, found.className, Boolean.box(found.isTemporary))
}
