package org.apache.spark.sql.sparkbridge

import java.util.Locale

import scala.collection.mutable

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.hadoop.io.{LongWritable, Text}
import org.apache.hadoop.mapred._
import org.apache.spark.sql.catalyst.catalog._
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.command.DDLUtils
import org.apache.spark.sql.execution.{ColumnarRule, ExecSubqueryExpression, LeafExecNode, SparkPlan}
import org.apache.spark.sql.internal.SQLConf

/** Reads a Hive text table without each file's header and footer, which Spark would take for rows. */
final class HeaderedText extends TextInputFormat {
  private var header, footer = 0

  /** Spark copies the table's properties into the job. */
  override def configure(job: JobConf): Unit = {
    super.configure(job)
    header = job.getInt(HeaderedText.Header, 0)
    footer = job.getInt(HeaderedText.Footer, 0)
  }

  /** Only a file's first line is sure to be in its first split. */
  override def isSplitable(files: FileSystem, path: Path): Boolean = header <= 1 && footer <= 0 && super.isSplitable(files, path)

  override def getRecordReader(split: InputSplit, job: JobConf, reporter: Reporter): RecordReader[LongWritable, Text] = {
    val lines = super.getRecordReader(split, job, reporter)
    if (split.asInstanceOf[FileSplit].getStart == 0) Iterator.range(0, header).forall(_ => lines.next(lines.createKey(), lines.createValue()))
    if (footer <= 0) lines else new HeaderedText.AllButLast(lines, footer)
  }
}

object HeaderedText {
  private val Header = "skip.header.line.count"
  private val Footer = "skip.footer.line.count"

  /** ORC and Parquet have no lines, but often inherit the properties from a text table. */
  def applies(table: CatalogTable): Boolean = DDLUtils.isHiveTable(table) && !isColumnar(table.storage) &&
    List(Header, Footer).flatMap((table.storage.properties ++ table.properties).get).exists(_.trim != "0")

  private def isColumnar(storage: CatalogStorageFormat): Boolean =
    storage.serde.map(_.toLowerCase(Locale.ROOT)).exists(serde => serde.contains(".orc.") || serde.contains("parquet"))

  /** Changes the physical plan, where a scan's filters are final. The scan's class is absent from a Spark without Hive. */
  final class Skip(catalog: => SessionCatalog) extends ColumnarRule {
    override def preColumnarTransitions: Rule[SparkPlan] = new Rule[SparkPlan] {
      override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
        case scan: LeafExecNode if scan.getClass.getSimpleName == "HiveTableScanExec" && applies(Reflection.call[HiveTableRelation](scan, "relation").tableMeta) =>
          scan.makeCopy(scan.productIterator.map {
            case relation: HiveTableRelation => skipping(relation, Reflection.call[Seq[Expression]](scan, "partitionPruningPred"))
            case other => other.asInstanceOf[AnyRef]
          }.toArray)
      }
    }

    /** Each partition names its own format. A scan that is given partitions applies only the filters with subqueries. */
    private def skipping(relation: HiveTableRelation, filters: Seq[Expression]): HiveTableRelation = {
      val table = relation.tableMeta
      def pruned = ExternalCatalogUtils.listPartitionsByFilter(SQLConf.get, catalog, table, filters.filterNot(ExecSubqueryExpression.hasSubquery))
      val partitions = if (relation.isPartitioned) Some(relation.prunedPartitions.getOrElse(pruned)) else None
      relation.copy(
        tableMeta = table.copy(storage = withFormat(table, table.storage)),
        prunedPartitions = partitions.map(_.map(partition => partition.copy(storage = withFormat(table, partition.storage)))))
    }
  }

  private def withFormat(table: CatalogTable, storage: CatalogStorageFormat): CatalogStorageFormat =
    if (isColumnar(storage)) storage
    else if (storage.inputFormat.exists(Set(classOf[TextInputFormat].getName, classOf[HeaderedText].getName))) {
      storage.copy(inputFormat = Some(classOf[HeaderedText].getName))
    } else {
      throw new RefusedException(
        s"${table.qualifiedName} sets $Header or $Footer, which Spark cannot apply to ${storage.inputFormat.mkString}; " +
          "unset it, and filter those rows out")
    }

  private final class AllButLast(lines: RecordReader[LongWritable, Text], count: Int) extends RecordReader[LongWritable, Text] {
    private val ahead = mutable.Queue.empty[Text]

    override def next(offset: LongWritable, line: Text): Boolean = {
      while (ahead.size <= count && lines.next(offset, line)) ahead.enqueue(new Text(line))
      val found = ahead.size > count
      if (found) line.set(ahead.dequeue())
      found
    }

    override def createKey(): LongWritable = lines.createKey()
    override def createValue(): Text = lines.createValue()
    override def getPos: Long = lines.getPos
    override def getProgress: Float = lines.getProgress
    override def close(): Unit = lines.close()
  }
}
