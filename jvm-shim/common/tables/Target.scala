package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.util.quoteIdentifier
import org.apache.spark.sql.connector.catalog.{CatalogV2Util, Table, V1Table}

/** A table that a catalog holds. `name` is quoted and in full, so that no temporary view hides it. */
final class Target private (val name: String, val table: Table) {
  /** None for the table of a catalog plugin. */
  val definition: Option[CatalogTable] = Some(table).collect { case stored: V1Table => stored.v1Table }

  def requirePlugin(operation: String): Unit = if (definition.nonEmpty) {
    throw new RefusedException(
      s"$operation needs a table format that can change single rows, such as Iceberg or Delta, which $name does not have; " +
        "overwrite its partitions with insert_into")
  }
}

object Target {
  def find(session: Session, name: String): Option[Target] = {
    val state = session.spark.sessionState
    state.analyzer.CatalogAndIdentifier.unapply(state.sqlParser.parseMultipartIdentifier(name)).flatMap { case (catalog, identifier) =>
      val fullName = ((catalog.name +: identifier.namespace) :+ identifier.name).map(quoteIdentifier).mkString(".")
      CatalogV2Util.loadTable(catalog, identifier).map(new Target(fullName, _))
    }
  }

  private def isTemporary(session: Session, name: String): Boolean = {
    val state = session.spark.sessionState
    state.catalog.isTempView(state.sqlParser.parseMultipartIdentifier(name))
  }

  def existing(session: Session, name: String): Target = (if (isTemporary(session, name)) None else find(session, name)).getOrElse {
    // Spark has its own error for a missing table.
    session.spark.table(name)
    throw new RefusedException(s"$name is a view, not a table")
  }
}
