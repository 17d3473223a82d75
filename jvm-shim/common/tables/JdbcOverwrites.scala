package org.apache.spark.sql.sparkbridge

import java.lang.reflect.Proxy
import java.sql.{Connection, SQLException, Timestamp}
import java.time.LocalDateTime
import java.util.UUID

import scala.util.Try

import org.apache.spark.sql.execution.LogicalRDD
import org.apache.spark.sql.execution.datasources.jdbc.{JDBCOptions, JdbcOptionsInWrite, JdbcUtils}
import org.apache.spark.sql.jdbc.{JdbcDialect, JdbcDialects, JdbcType}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.{Row, SaveMode}

/** Spark empties a database's table before it writes, so rows that are rejected cost the old ones. These keep them. */
object JdbcOverwrites {
  private val LastIdentifier = """("[^"]*"|`[^`]*`|\[[^\]]*\]|[^."`\[\]]+)$""".r

  def save(table: Compat.Table, write: Write): Unit = {
    val options = new JdbcOptionsInWrite(write.options)
    if (!connected(options)(JdbcUtils.tableExists(_, options))) write.writer(table).save()
    else if (write.options.contains(JDBCOptions.JDBC_TRUNCATE)) computed(table)(write.writer(_).save())
    else if (write.replaces) replace(table, write, options)
    else computed(table)(refill(_, options))
  }

  /** The query may read the very table that is being written. */
  private def computed(table: Compat.Table)(use: Compat.Table => Unit): Unit = {
    val rows = table.localCheckpoint()
    try use(rows)
    finally rows.queryExecution.analyzed.foreach {
      case kept: LogicalRDD => kept.rdd.unpersist()
      case _ =>
    }
  }

  /** One transaction, and so one task, deletes the old rows and inserts the new. */
  private def refill(table: Compat.Table, options: JdbcOptionsInWrite): Unit = {
    val (schema, dialect) = (table.schema, JdbcDialects.get(options.url))
    val columns = connected(options) { connection =>
      if (!connection.getMetaData.supportsTransactions()) {
        throw new RefusedException("this database has no transactions, so a failed overwrite would lose rows; set the option truncate to accept that")
      }
      JdbcUtils.getSchemaOption(connection, options)
    }
    val insert = JdbcUtils.getInsertStatement(options.table, schema, columns, table.queryExecution.analyzed.conf.caseSensitiveAnalysis, dialect)
    table.coalesce(1).foreachPartition { (rows: Iterator[Row]) =>
      connected(options) { connection =>
        connection.setAutoCommit(false)
        try {
          execute(connection, options, s"DELETE FROM ${options.table}")
          val lending = new Lending(dialect, connection)
          JdbcUtils.savePartition(options.table, rows, schema, insert, options.batchSize, lending, Connection.TRANSACTION_NONE, options)
          connection.commit()
        } catch {
          case error: Throwable =>
            Try(connection.rollback())
            throw error
        }
      }
    }
  }

  /** Few databases can undo a `DROP`, so it waits until a table beside the old one has accepted the rows. */
  private def replace(table: Compat.Table, write: Write, options: JdbcOptionsInWrite): Unit = {
    val draft = LastIdentifier.replaceFirstIn(options.table, s"sparkbridge_${UUID.randomUUID().toString.take(8)}")
    def drop(name: String): Unit = connected(options)(JdbcUtils.dropTable(_, name, options))
    try {
      write.writer(table).mode(SaveMode.ErrorIfExists).option(JDBCOptions.JDBC_TABLE_NAME, draft).save()
      drop(options.table)
    } catch {
      case error: Throwable =>
        Try(drop(draft))
        throw error
    }
    try connected(options) { connection =>
      JdbcUtils.createTable(connection, options.table, table.schema, table.queryExecution.analyzed.conf.caseSensitiveAnalysis, options)
      execute(connection, options, s"INSERT INTO ${options.table} SELECT * FROM $draft")
    } catch {
      case error: SQLException => throw new SQLException(s"${options.table} was dropped and could not be filled; its new rows are in $draft", error)
    }
    drop(draft)
  }

  private def connected[T](options: JDBCOptions)(use: Connection => T): T = JdbcUtils.withConnection(options)(use)

  private def execute(connection: Connection, options: JDBCOptions, sql: String): Unit = {
    val statement = connection.createStatement()
    try {
      statement.setQueryTimeout(options.queryTimeout)
      statement.executeUpdate(sql)
      ()
    } finally statement.close()
  }

  /** What Spark's row writer asks of `dialect`, but with a connection that stays open for the commit. */
  private final class Lending(dialect: JdbcDialect, connection: Connection) extends JdbcDialect {
    override def canHandle(url: String): Boolean = dialect.canHandle(url)
    override def getJDBCType(dataType: DataType): Option[JdbcType] = dialect.getJDBCType(dataType)
    override def convertTimestampNTZToJavaTimestamp(time: LocalDateTime): Timestamp = dialect.convertTimestampNTZToJavaTimestamp(time)

    override def createConnectionFactory(options: JDBCOptions): Int => Connection = _ =>
      Proxy.newProxyInstance(getClass.getClassLoader, Array(classOf[Connection]), (_, method, arguments) =>
        if (method.getName == "close") null else Reflection.invoke(method, connection, arguments)
      ).asInstanceOf[Connection]
  }
}
