package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.{Column, functions}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, Tail}
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.types.{DoubleType, FloatType}
import org.apache.spark.storage.StorageLevel

/** What `DataFrame::transform` calls. Each method gives the new table. */
final class Transformations(table: Compat.Table, session: Session) {
  import Bridge.{doubles, texts, toInt}
  import Compat.Table

  private def columns(encoded: Array[AnyRef]): List[Column] = Columns.decode(encoded, session)

  /** An error if there is no such column. */
  private def named(name: String): Column = table.col(quoteIdentifier(name))

  def alias(name: String): Table = table.alias(name)

  def select(selected: Array[AnyRef]): Table = table.select(columns(selected): _*)

  def withColumns(names: Array[AnyRef], values: Array[AnyRef]): Table = table.withColumns(texts(names), columns(values))

  def withColumnsRenamed(existing: Array[AnyRef], names: Array[AnyRef]): Table = {
    val (renames, same) = (texts(existing).zip(texts(names)), session.spark.sessionState.conf.resolver)
    texts(existing).foreach(named)
    table.toDF(table.columns.toList.map(column => renames.find(rename => same(rename._1, column)).fold(column)(_._2)): _*)
  }

  def to(schema: String): Table = table.to(Types.fromJson(schema))

  def toDF(names: Array[AnyRef]): Table = table.toDF(texts(names): _*)

  def drop(dropped: Array[AnyRef]): Table = columns(dropped) match {
    case first :: rest => table.drop(first, rest: _*)
    case Nil => table
  }

  def filter(condition: Array[AnyRef]): Table = table.filter(columns(condition).head)

  def sort(keys: Array[AnyRef], global: Boolean): Table =
    if (global) table.sort(columns(keys): _*) else table.sortWithinPartitions(columns(keys): _*)

  def limit(rows: Long): Table = table.limit(toInt(rows))

  def offset(rows: Long): Table = table.offset(toInt(rows))

  def tail(rows: Long): Table = Compat.tableOf(session.spark, LocalRelation(table.queryExecution.analyzed.output, lastRows(toInt(rows))))

  private def lastRows(rows: Int): List[InternalRow] = {
    val execution = session.spark.sessionState.executePlan(Tail(Literal(rows), table.queryExecution.commandExecuted))
    SQLExecution.withNewExecutionId(execution, Some("tail"))(execution.executedPlan.executeCollect().toList)
  }

  def distinct(): Table = table.distinct()

  def dropDuplicates(keys: Array[AnyRef]): Table = table.dropDuplicates(texts(keys))

  def dropDuplicatesWithinWatermark(keys: Array[AnyRef]): Table = table.dropDuplicatesWithinWatermark(texts(keys))

  def withWatermark(column: String, delay: String): Table = table.withWatermark(column, delay)

  def sample(fraction: Array[Long], seed: Long, withReplacement: Boolean): Table = table.sample(withReplacement, doubles(fraction)(0), seed)

  def dropNa(present: Long, names: Array[AnyRef]): Table = table.na.drop(toInt(present), texts(names).map(quoteIdentifier))

  def replace(names: Array[AnyRef], old: Array[AnyRef], values: Array[AnyRef]): Table = {
    val pairs = columns(old).zip(columns(values))
    val replaced = texts(names).map(named).map { column =>
      pairs.foldLeft(functions.when(functions.lit(false), column)) { case (cases, (from, to)) => cases.when(column <=> from, to) }.otherwise(column)
    }
    table.withColumns(texts(names), replaced)
  }

  /** Spark's own `fill` casts the value to each column's type, so 0.5 would fill an integer column with 0. */
  def fillNa(names: Array[AnyRef], value: Array[AnyRef]): Table = {
    val filled = texts(names).map { name =>
      val floating = Seq(FloatType, DoubleType).contains(Compat.expression(named(name)).dataType)
      functions.coalesce(if (floating) functions.when(!named(name).isNaN, named(name)) else named(name), columns(value).head)
    }
    table.withColumns(texts(names), filled)
  }

  /** Fails on a null if only one column is left after `others`. */
  def refuseLoneNull(others: Array[AnyRef], message: String): Table =
    table.columns.filterNot(name => texts(others).exists(session.spark.sessionState.conf.resolver(_, name))) match {
      case Array(name) => table.withColumn(name, functions.coalesce(named(name), functions.raise_error(functions.lit(message))))
      case _ => table
    }

  def unpivot(ids: Array[AnyRef], values: Array[AnyRef], nameColumn: String, valueColumn: String): Table =
    table.unpivot(columns(ids).toArray, columns(values).toArray, nameColumn, valueColumn)

  def describe(): Table = table.describe()

  def crosstab(rows: String, columns: String): Table = table.stat.crosstab(rows, columns)

  def freqItems(names: Array[AnyRef], support: Array[Long]): Table = table.stat.freqItems(texts(names), doubles(support)(0))

  /** The same rows with an execution of their own, which no earlier plan, failure or cancellation affects. */
  private def fresh: Table = Compat.tableOf(session.spark, table.queryExecution.commandExecuted)

  def persist(level: String): Table = if (level == null) fresh.persist() else fresh.persist(StorageLevel.fromString(level))

  def checkpoint(reliable: Boolean): Table =
    if (!reliable) fresh.localCheckpoint()
    else if (session.engine.context.getCheckpointDir.nonEmpty) fresh.checkpoint()
    else throw new RefusedException("there is no checkpoint directory; call set_checkpoint_dir first, or use local_checkpoint")

  def repartition(partitions: Long, keys: Array[AnyRef], byRange: Boolean): Table = columns(keys) match {
    case Nil => table.repartition(toInt(partitions))
    case keys if byRange => table.repartitionByRange(toInt(partitions), keys: _*)
    case keys => table.repartition(toInt(partitions), keys: _*)
  }

  def coalesce(partitions: Long): Table = table.coalesce(toInt(partitions))

  def hint(name: String, parameters: Array[AnyRef]): Table = table.hint(name, columns(parameters).map(Compat.expression): _*)

  def join(right: Frame, condition: Array[AnyRef], how: String): Table = table.join(session.own(right), columns(condition).head, how)

  def joinUsing(right: Frame, keys: Array[AnyRef], how: String): Table = table.join(session.own(right), texts(keys), how)

  def combine(frame: Frame, how: String): Table = {
    val other = session.own(frame)
    how match {
      case "crossJoin" => table.crossJoin(other)
      case "union" => table.union(other)
      case "unionByName" => table.unionByName(other)
      case "unionAllowingMissing" => table.unionByName(other, allowMissingColumns = true)
      case "intersect" => table.intersect(other)
      case "intersectAll" => table.intersectAll(other)
      case "except" => table.except(other)
      case "exceptAll" => table.exceptAll(other)
    }
  }

  def aggregate(grouping: String, keys: Array[AnyRef], pivot: Array[AnyRef], findsValues: Boolean, aggregates: Array[AnyRef]): Table = {
    val grouped = grouping match {
      case "rollup" => table.rollup(columns(keys): _*)
      case "cube" => table.cube(columns(keys): _*)
      case _ => table.groupBy(columns(keys): _*)
    }
    (columns(pivot), columns(aggregates)) match {
      case (_, Nil) => throw new RefusedException("agg needs at least one aggregate")
      case (Nil, first :: rest) => grouped.agg(first, rest: _*)
      case (column :: _, first :: rest) if findsValues => grouped.pivot(column).agg(first, rest: _*)
      case (column :: values, first :: rest) => grouped.pivot(column, values).agg(first, rest: _*)
    }
  }
}
