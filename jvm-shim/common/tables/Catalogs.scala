package org.apache.spark.sql.sparkbridge

import java.io.File
import java.sql.DriverManager

import scala.util.Try

import org.apache.spark.SparkConf
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.execution.command._

/** Chooses where tables live: a metastore service, an embedded metastore, or nowhere. */
final class Catalogs(conf: SparkConf, scratch: => File) {
  private val Implementation = "spark.sql.catalogImplementation"
  private val Warehouse = "spark.sql.warehouse.dir"
  private val embedded = conf.getOption("spark.sparkbridge.warehouse").map(new File(_).getAbsoluteFile)
  private val hasMetastore = embedded.nonEmpty || conf.contains("spark.hadoop.hive.metastore.uris") ||
    Thread.currentThread.getContextClassLoader.getResource("hive-site.xml") != null
  /** A user who asks for the in-memory catalog knows that it forgets. */
  private val keepsNothing = !hasMetastore && !conf.contains(Implementation)

  def configure(): Unit = {
    if (hasMetastore) conf.setIfMissing(Implementation, "hive")
    embedded.foreach { directory =>
      if (directory.getPath.contains(';')) throw new RefusedException(s"Derby cannot keep a metastore in $directory, whose path has a semicolon")
      if (!directory.isDirectory && !directory.mkdirs()) throw new RefusedException(s"cannot create the warehouse $directory")
      conf.set(Warehouse, new File(directory, "tables").getPath)
      conf.set("spark.hadoop.hive.metastore.uris", "")
      conf.set("spark.hadoop.javax.jdo.option.ConnectionURL", s"jdbc:derby:${new File(directory, "metastore")};create=true")
    }
    // Both default to the working directory.
    if (keepsNothing) conf.setIfMissing(Warehouse, new File(scratch, "warehouse").getPath)
    System.setProperty("derby.stream.error.file", new File(embedded.getOrElse(scratch), "derby.log").getPath)
  }

  def guard(extensions: SparkSessionExtensions): Unit = if (keepsNothing) extensions.injectCheckRule(_ => plan => plan.foreach {
    case _: CreateDataSourceTableCommand | _: CreateDataSourceTableAsSelectCommand | _: CreateTableCommand | _: CreateTableLikeCommand =>
      throw new RefusedException(
        "this session has no metastore, so a table saved in it would be lost; add .warehouse(\"DIR\") or " +
          ".metastore(\"thrift://HOST:9083\") to the builder")
    case _ =>
  })

  /** Derby's lock would otherwise last as long as the process. */
  def close(): Unit = if (conf.get(Implementation, "") == "hive") {
    // A shutdown always ends in an exception.
    Try(DriverManager.getConnection("jdbc:derby:;shutdown=true;deregister=false"))
  }
}
