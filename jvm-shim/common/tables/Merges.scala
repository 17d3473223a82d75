package org.apache.spark.sql.sparkbridge

import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.plans.logical._

/** What `sql/tables/merge.rs` calls. Spark 3.5 has no builder of its own. */
object Merges {
  /** A clause is its rows, its action, its condition if it has one, and the columns that it sets with their values. */
  def merge(source: Frame, name: String, condition: Array[AnyRef], clauses: Array[AnyRef]): Unit = {
    val session = source.session
    val target = Target.existing(session, name)
    target.requirePlugin("merge_into")
    def expressions(encoded: AnyRef) = Columns.decode(encoded.asInstanceOf[Array[AnyRef]], session).map(Compat.expression)
    def actions(rows: String): List[MergeAction] = clauses.toList.map(_.asInstanceOf[Array[AnyRef]]).filter(_(0) == rows).map { clause =>
      val when = expressions(clause(2)).headOption
      val columns = Bridge.texts(clause(3).asInstanceOf[Array[AnyRef]]).map(UnresolvedAttribute.quotedString)
      val assignments = columns.zip(expressions(clause(4))).map { case (column, value) => Assignment(column, value) }
      clause(1).asInstanceOf[String] match {
        case "update" => UpdateAction(when, assignments)
        case "update_all" => UpdateStarAction(when)
        case "insert" => InsertAction(when, assignments)
        case "insert_all" => InsertStarAction(when)
        case "delete" => DeleteAction(when)
      }
    }
    // The parser fills in the fields that differ by version.
    val state = session.spark.sessionState
    val outline = state.sqlParser.parsePlan(
      s"MERGE INTO ${target.name} USING source ON true WHEN MATCHED AND true THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")
    val statement = outline.asInstanceOf[MergeIntoTable].copy(
      sourceTable = source.table.queryExecution.commandExecuted,
      mergeCondition = expressions(condition).head,
      matchedActions = actions("matched"),
      notMatchedActions = actions("not_matched"),
      notMatchedBySourceActions = actions("not_matched_by_source"))
    state.executePlan(statement).assertCommandExecuted()
  }
}
