package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.{Column, functions}
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.types.{DoubleType, FloatType}

/** What `sql/transform.rs`, `combine.rs` and `grouped.rs` call. Each method gives the new table. */
final class Transformations(table: Compat.Table, session: Session) {
  import Bridge.{texts, toInt}
  import Compat.Table

  private def columns(encoded: Array[AnyRef]): List[Column] = Columns.decode(encoded, session)

  /** An error if there is no such column. */
  private def named(name: String): Column = table.col(quoteIdentifier(name))

  def alias(name: String): Table = table.alias(name)

  def select(selected: Array[AnyRef]): Table = table.select(columns(selected): _*)

  def withColumns(names: Array[AnyRef], values: Array[AnyRef]): Table = table.withColumns(texts(names), columns(values))

  def withColumnRenamed(existing: String, name: String): Table = {
    named(existing)
    table.withColumnRenamed(existing, name)
  }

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

  def distinct(): Table = table.distinct()

  def dropDuplicates(keys: Array[AnyRef]): Table = table.dropDuplicates(texts(keys))

  def sample(fractionBits: Long, seed: Long, withReplacement: Boolean): Table =
    table.sample(withReplacement, java.lang.Double.longBitsToDouble(fractionBits), seed)

  def dropNa(names: Array[AnyRef]): Table = table.na.drop("any", texts(names).map(quoteIdentifier))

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

  def repartition(partitions: Long, keys: Array[AnyRef], byRange: Boolean): Table = columns(keys) match {
    case Nil => table.repartition(toInt(partitions))
    case keys if byRange => table.repartitionByRange(toInt(partitions), keys: _*)
    case keys => table.repartition(toInt(partitions), keys: _*)
  }

  def coalesce(partitions: Long): Table = table.coalesce(toInt(partitions))

  def hint(name: String): Table = table.hint(name)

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

  def aggregate(grouping: String, keys: Array[AnyRef], pivot: Array[AnyRef], aggregates: Array[AnyRef]): Table = {
    val grouped = grouping match {
      case "rollup" => table.rollup(columns(keys): _*)
      case "cube" => table.cube(columns(keys): _*)
      case _ => table.groupBy(columns(keys): _*)
    }
    (columns(pivot), columns(aggregates)) match {
      case (_, Nil) => throw new RefusedException("agg needs at least one aggregate")
      case (Nil, first :: rest) => grouped.agg(first, rest: _*)
      case (column :: values, first :: rest) => grouped.pivot(column, values).agg(first, rest: _*)
    }
  }
}
