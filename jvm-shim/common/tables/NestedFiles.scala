package org.apache.spark.sql.sparkbridge

import scala.collection.mutable

import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.execution.command.DDLUtils
import org.apache.spark.sql.execution.datasources._

/**
 * Finds a table's files in subdirectories, where Hive on Tez puts the results of a UNION. Spark lists
 * those files and then leaves them out, so this asks nothing more of the file system or the metastore.
 */
object NestedFiles {
  private val Recursive = "recursiveFileLookup"
  /** Indexes of the same paths are equal, and Spark discards a rule's change if the plans are equal. */
  private val Marker = "sparkbridge.nestedFiles" -> "true"
  private val Transaction = """(base|delta|delete_delta)_\d{7,}.*"""

  object Include extends Rule[LogicalPlan] {
    override def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
      case scan: LogicalRelation => (scan.relation, scan.catalogTable) match {
        case (files: HadoopFsRelation, Some(table)) if !recursion(files).contains(false) =>
          val index = files.location match {
            case unlisted: CatalogFileIndex => new Unlisted(unlisted, files)
            case listed: InMemoryFileIndex => complete(listed, files, table)
            case other => other
          }
          if (index eq files.location) scan else scan.copy(relation = files.copy(location = index, options = files.options + Marker)(files.sparkSession))
        case _ => scan
      }
    }
  }

  private def recursion(files: HadoopFsRelation): Option[Boolean] = CaseInsensitiveMap(files.options).get(Recursive).map(_.toBoolean)

  private def complete(index: InMemoryFileIndex, files: HadoopFsRelation, table: CatalogTable): InMemoryFileIndex = {
    val leaves = Reflection.call[mutable.LinkedHashMap[Path, FileStatus]](index, "leafFiles")
    val spec = index.partitionSpec()
    val roots = if (spec.partitionColumns.isEmpty) index.rootPaths.map(qualified(_, files)).toSet else spec.partitions.map(_.path).toSet
    def ancestry(file: FileStatus) = Iterator.iterate(file.getPath)(_.getParent).takeWhile(_ != null)
    val nested = leaves.values.filter { file =>
      !roots(file.getPath.getParent) && !roots(file.getPath) && file.getLen > 0 && ancestry(file).exists(roots)
    }
    nested.foreach(file => checkNested(ancestry(file).drop(1).takeWhile(!roots(_)).toList, files, table))
    if (nested.isEmpty) index
    else new Regrouped(index, files, leaves.values.toArray.groupBy(file => ancestry(file).find(roots).getOrElse(file.getPath.getParent)))
  }

  private def qualified(path: Path, files: HadoopFsRelation): Path =
    path.getFileSystem(files.sparkSession.sparkContext.hadoopConfiguration).makeQualified(path)

  private def checkNested(directories: List[Path], files: HadoopFsRelation, table: CatalogTable): Unit = {
    directories.find(_.getName.matches(Transaction)).foreach { directory =>
      throw new RefusedException(s"${table.qualifiedName} holds the files of a Hive ACID table, whose transactions Spark does not follow: $directory")
    }
    // Hive's tables take in every subdirectory. Spark's take in none, so one there may hold anything.
    val belongs = DDLUtils.isHiveTable(table) || recursion(files).nonEmpty || directories.forall(_.getName.startsWith("HIVE_UNION_SUBDIR_"))
    if (!belongs) {
      throw new RefusedException(
        s"${table.qualifiedName} has files in the subdirectory ${directories.head}; say whether to read them with " +
          s"ALTER TABLE ${table.qualifiedName} SET SERDEPROPERTIES ('$Recursive' = 'true'), or 'false', and refresh the table")
    }
  }

  /** A partitioned table, whose files are listed only once its partitions have been pruned. */
  private final class Unlisted(catalog: CatalogFileIndex, files: HadoopFsRelation)
    extends CatalogFileIndex(files.sparkSession, catalog.table, catalog.sizeInBytes) {
    override def filterPartitions(filters: Seq[Expression]): InMemoryFileIndex = complete(catalog.filterPartitions(filters), files, table)
  }

  /** The same listing, with each file under the directory of its partition or table. */
  private final class Regrouped(index: InMemoryFileIndex, files: HadoopFsRelation, groups: Map[Path, Array[FileStatus]])
    extends InMemoryFileIndex(
      files.sparkSession, index.rootPaths, CaseInsensitiveMap(files.options) - Recursive, None, NoopCache, Some(index.partitionSpec())) {
    override def listLeafFiles(paths: Seq[Path]): mutable.LinkedHashSet[FileStatus] = mutable.LinkedHashSet.empty[FileStatus] ++= groups.values.flatMap(_.toList)
    override protected def leafDirToChildrenFiles: Map[Path, Array[FileStatus]] = groups
  }
}
