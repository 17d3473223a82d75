package org.apache.spark.sql.sparkbridge

import java.util.{Locale, UUID}

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.spark.sql.catalyst.analysis.TableOutputResolver
import org.apache.spark.sql.catalyst.catalog.{CatalogTable, CatalogTableType}
import org.apache.spark.sql.catalyst.plans.logical.{InsertIntoStatement, LogicalPlan}
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.connector.expressions.{BucketTransform, IdentityTransform}
import org.apache.spark.sql.execution.command.DDLUtils
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}
import org.apache.spark.sql.{SaveMode, functions}
import org.apache.spark.util.Utils

/** Writes to a catalog's tables, for `sql/writer.rs`. */
object TableWrites {
  def saveAsTable(frame: Frame, description: Array[AnyRef], name: String): Unit = {
    val write = new Write(description)
    Target.find(frame.session, name) match {
      case Some(target) if write.overwrites || write.mode == SaveMode.Append => insert(frame, write, target)
      case Some(target) if write.replaces && target.definition.nonEmpty => replace(frame, write, target.definition.get)
      case None if write.overwrites =>
        for (path <- write.options.get("path") if holdsFiles(frame.session.spark, new Path(path))) {
          throw new RefusedException(s"$path has files but no table; give them one with create_table, or remove them with SaveMode::Replace")
        }
        // Spark would drop a table that another writer has just made.
        write.writer(frame.table).mode(SaveMode.ErrorIfExists).saveAsTable(shortened(frame, name))
      case _ => write.writer(frame.table).saveAsTable(shortened(frame, name))
    }
  }

  /** Spark 3.5's writer does not accept the metastore's own catalog in a name. */
  private def shortened(frame: Frame, name: String): String = {
    val state = frame.session.spark.sessionState
    state.sqlParser.parseMultipartIdentifier(name).toList match {
      case catalog :: rest if rest.size == 2 && List(catalog, state.catalogManager.currentCatalog.name).forall(_ == "spark_catalog") =>
        rest.map(quoteIdentifier).mkString(".")
      case _ => name
    }
  }

  def insertInto(frame: Frame, description: Array[AnyRef], name: String): Unit = {
    val write = new Write(description)
    if (write.replaces || write.mode == SaveMode.Ignore) {
      throw new RefusedException("insert_into takes SaveMode::Append or SaveMode::Overwrite; save_as_table takes the other modes")
    }
    insert(frame, write, Target.existing(frame.session, name))
  }

  def overwriteWhere(frame: Frame, description: Array[AnyRef], name: String, condition: Array[AnyRef]): Unit = {
    val (write, target) = (new Write(description), Target.existing(frame.session, name))
    target.requirePlugin("overwrite_where")
    checkAgrees(frame.session.spark, write, target)
    byName(frame, target).writeTo(target.name).options(write.options.originalMap).overwrite(Columns.decode(condition, frame.session).head)
  }

  private def insert(frame: Frame, write: Write, target: Target): Unit = {
    val spark = frame.session.spark
    checkAgrees(spark, write, target)
    val partitionsOnly = write.overwrites && target.table.partitioning.nonEmpty
    if (target.definition.isEmpty) {
      val writer = byName(frame, target).writeTo(target.name).options(write.options.originalMap)
      if (partitionsOnly) writer.overwritePartitions() else if (write.overwrites) writer.overwrite(functions.lit(true)) else writer.append()
    } else {
      val rows = byName(frame, target).queryExecution.analyzed
      // The parser fills in the fields that differ by version.
      val outline = spark.sessionState.sqlParser.parsePlan(s"INSERT ${if (write.overwrites) "OVERWRITE" else "INTO"} ${target.name} SELECT 1")
        .asInstanceOf[InsertIntoStatement]
      // Spark already keeps the other partitions of a table in Hive's format.
      val files = if (partitionsOnly && target.definition.exists(DDLUtils.isDatasourceTable)) keepingPartitions(spark, target) else None
      spark.sessionState.executePlan(outline.copy(table = files.getOrElse(outline.table), query = rows)).assertCommandExecuted()
      // Spark refreshes only this session's list of the table's files. Invalidating reaches every session.
      target.definition.foreach(table => spark.sessionState.catalog.invalidateCachedTable(table.identifier))
    }
  }

  /** Spark's own insert goes by position, and its insert by name fills missing columns with nulls. */
  private def byName(frame: Frame, target: Target): Compat.Table = {
    val spark = frame.session.spark
    val (columns, rows) = (spark.table(target.name).queryExecution.analyzed.output, frame.table.queryExecution.commandExecuted)
    Compat.tableOf(spark, TableOutputResolver.resolveOutputColumns(target.name, columns, rows, true, spark.sessionState.conf))
  }

  /** The table's files, with the option that Spark otherwise takes only from the whole session's settings. */
  private def keepingPartitions(spark: Compat.Spark, target: Target): Option[LogicalPlan] =
    spark.table(target.name).queryExecution.analyzed.collectFirst { case scan: LogicalRelation => (scan, scan.relation) }.collect {
      case (scan, files: HadoopFsRelation) =>
        val options = files.options.filterNot(_._1.equalsIgnoreCase(Write.OverwriteMode)) + (Write.OverwriteMode -> "dynamic")
        scan.copy(relation = files.copy(options = options)(files.sparkSession))
    }

  /** An existing table keeps its definition, so whatever the writer says of it must be true already. */
  private def checkAgrees(spark: Compat.Spark, write: Write, target: Target): Unit = {
    def check(what: String, asked: Seq[String], found: Seq[String]): Unit = if (asked.nonEmpty && !asked.corresponds(found)(_.equalsIgnoreCase(_))) {
      throw new RefusedException(
        s"${target.name} has the $what [${found.mkString(", ")}], not [${asked.mkString(", ")}]; " +
          "leave that out to keep the table's own, or define it anew with SaveMode::Replace and save_as_table")
    }
    val transforms = target.table.partitioning.toList
    check("partition columns", write.partitionColumns, transforms.collect { case IdentityTransform(column) => column.fieldNames.mkString(".") })
    val buckets = transforms.collect { case BucketTransform(count, columns, sorted) => (count, columns, sorted) }
    check("bucket count", write.buckets.toList.map(_.toString), buckets.map(_._1.toString))
    check("bucket columns", write.bucketColumns, buckets.flatMap(_._2).map(_.fieldNames.mkString(".")))
    check("sort columns", write.sortColumns, buckets.flatMap(_._3).map(_.fieldNames.mkString(".")))
    target.definition.foreach { table =>
      if (table.tableType == CatalogTableType.VIEW) throw new RefusedException(s"${target.name} is a view, not a table")
      val storedAs = (format: String) => DDLUtils.isHiveTable(table) && table.storage.serde.exists(_.toLowerCase(Locale.ROOT).contains(s".$format."))
      check("format", write.format.map(_.toLowerCase(Locale.ROOT)).filterNot(storedAs).toList, table.provider.toList)
      check("location", write.options.get("path").map(qualified(spark, _).toString).toList, table.storage.locationUri.map(new Path(_).toString).toList)
    }
  }

  /** Spark drops the old table first, so a failed query would lose it. */
  private def replace(frame: Frame, write: Write, old: CatalogTable): Unit = {
    val spark = frame.session.spark
    val (catalog, name) = (spark.sessionState.catalog, old.identifier)
    if (old.tableType == CatalogTableType.VIEW) throw new RefusedException(s"${name.quotedString} is a view, not a table")
    val (oldPath, managed) = (new Path(old.location), old.tableType == CatalogTableType.MANAGED)
    write.options.get("path").map(qualified(spark, _)) match {
      case Some(path) if managed && s"$path/".startsWith(s"$oldPath/") =>
        throw new RefusedException(s"$path goes with the managed table ${name.quotedString} that is being replaced; leave out the option path")
      case None =>
        val path = new Path(catalog.defaultTablePath(name))
        if (!(managed && path == oldPath) && fileSystem(spark, path).exists(path)) {
          throw new RefusedException(s"$path, where the new ${name.quotedString} would go, exists; to replace its files, give it as the option path")
        }
      case _ =>
    }
    val staged = name.copy(table = s"replacement_${UUID.randomUUID.toString.replace("-", "")}")
    Utils.tryWithSafeFinallyAndFailureCallbacks(write.writer(frame.table).saveAsTable(shortened(frame, staged.quotedString)))(catchBlock = {
      val leftover = new Path(catalog.defaultTablePath(staged))
      if (!catalog.tableExists(staged)) fileSystem(spark, leftover).delete(leftover, true)
    })
    spark.sql(s"DROP TABLE ${name.quotedString}")
    catalog.renameTable(staged, name)
  }

  private def fileSystem(spark: Compat.Spark, path: Path): FileSystem = path.getFileSystem(spark.sessionState.newHadoopConf())

  private def qualified(spark: Compat.Spark, path: String): Path = fileSystem(spark, new Path(path)).makeQualified(new Path(path))

  private def holdsFiles(spark: Compat.Spark, path: Path): Boolean = {
    val files = fileSystem(spark, path)
    files.exists(path) && files.listStatus(path).nonEmpty
  }
}
