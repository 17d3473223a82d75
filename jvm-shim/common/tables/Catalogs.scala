package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.channels.FileChannel
import java.nio.file.StandardOpenOption.{CREATE, WRITE}

import org.apache.spark.SparkConf
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.sql.SparkSessionExtensions

/** Chooses where tables live: a metastore service, an embedded metastore, or nowhere. */
final class Catalogs(conf: SparkConf, scratch: => File) {
  import Catalogs._

  private val embedded = conf.getOption("spark.sparkbridge.warehouse").map(new File(_).getAbsoluteFile)
  private val service = conf.getOption("spark.sparkbridge.metastore")
  private val requested = conf.getOption(Implementation)
  /** Parsed only when something hints at Hive, since that takes time. */
  private val site = {
    val hinted = requested.contains("hive") || service.nonEmpty || embedded.nonEmpty ||
      conf.getAll.exists { case (key, _) => (Database :: ServiceKeys).exists(key.endsWith) } ||
      Thread.currentThread.getContextClassLoader.getResource("hive-site.xml") != null
    if (hinted) Some(SparkHadoopUtil.get.newConfiguration(conf)) else None
  }
  private val address = if (embedded.nonEmpty) None else service.orElse(ServiceKeys.flatMap(setting).headOption)
  private val hasMetastore = embedded.nonEmpty || service.nonEmpty ||
    (!requested.contains("in-memory") && (address.nonEmpty || setting(Database).exists(_ != DatabaseInWorkingDirectory)))
  private val usesHive = hasMetastore || requested.contains("hive")
  private val hasWarehouse = embedded.nonEmpty || conf.contains(Warehouse) || setting("hive.metastore.warehouse.dir").nonEmpty
  private var lock: Option[FileChannel] = None

  private def setting(key: String): Option[String] = site.flatMap(site => Option(site.getTrimmed(key))).filter(_.nonEmpty)

  private def set(key: String, value: String): Unit = conf.remove(s"spark.$key").set(s"spark.hadoop.$key", value)

  def configure(): Unit = {
    if (embedded.nonEmpty && service.nonEmpty) {
      throw new RefusedException("warehouse(..) and metastore(..) each choose a metastore; use one, and spark.sql.warehouse.dir to place a service's tables")
    }
    conf.setIfMissing("spark.sql.sources.commitProtocolClass", classOf[DeleteOnCommit].getName)
    service.foreach(useService)
    if (usesHive) configureHive()
    // Both default to the working directory.
    if (!hasMetastore) conf.setIfMissing(Warehouse, WarehouseTables.local(new File(scratch, "warehouse")))
    System.setProperty("derby.stream.error.file", new File(embedded.getOrElse(scratch), "derby.log").getPath)
    MetastoreFaults.address = address.getOrElse("")
    embedded.foreach(useWarehouse)
    HiveStatics.reviveDerby()
  }

  private def configureHive(): Unit = {
    conf.set(Implementation, "hive")
    // These outrank hive-site.xml, whose values are meant for Hive's own engine.
    conf.setIfMissing("spark.hadoop.hive.exec.dynamic.partition", "true")
    conf.setIfMissing("spark.hadoop.hive.exec.dynamic.partition.mode", "nonstrict")
    conf.setIfMissing("spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive", "true")
    // Hive would wait ten minutes for a host that is down.
    if (setting(ConnectTimeout).isEmpty) set(ConnectTimeout, "5s")
    if (!hasMetastore) useDerby(scratch)
  }

  private def useService(uris: String): Unit = {
    // Hive takes an empty address to mean a new metastore in the working directory.
    if (!uris.split(",", -1).forall(_.trim.matches("thrift://.+:\\d+/?"))) {
      throw new RefusedException(s"a metastore's address is thrift://HOST:PORT, or several with commas between, not `$uris`")
    }
    UriKeys.foreach(set(_, uris))
  }

  private def useWarehouse(directory: File): Unit = {
    if (!directory.isDirectory && !directory.mkdirs()) throw new RefusedException(s"cannot create the warehouse $directory")
    site.foreach(hadoop => conf.set(Warehouse, WarehouseTables.locate(directory, conf.get("spark.master"), hadoop)))
    useDerby(directory)
    // Derby has a lock too, but takes it only at the first use of a table.
    val file = FileChannel.open(new File(directory, "lock").toPath, CREATE, WRITE)
    if (file.tryLock() == null) {
      file.close()
      throw MetastoreFaults.inUse(directory.getPath)
    }
    lock = Some(file)
  }

  private def useDerby(directory: File): Unit = {
    if (directory.getPath.contains(';')) throw new RefusedException(s"Derby cannot keep a metastore in $directory, whose path has a semicolon")
    UriKeys.foreach(set(_, ""))
    set(Database, s"jdbc:derby:${new File(directory, "metastore")};create=true")
    // A hive-site.xml may hold another database's driver and user. To Derby, the user names the schema.
    set("javax.jdo.option.ConnectionDriverName", "org.apache.derby.jdbc.EmbeddedDriver")
    set("javax.jdo.option.ConnectionUserName", "APP")
  }

  def guard(extensions: SparkSessionExtensions): Unit = {
    // A user who asks for the in-memory catalog knows that it forgets.
    if (!hasMetastore && !requested.contains("in-memory")) extensions.injectCheckRule(_ => Unkept.refuse)
    else extensions.injectPreCBORule(_ => NestedFiles.Include)
    if (hasMetastore) {
      extensions.injectResolutionRule(spark => new HiveLimits(spark.sessionState.catalog))
      extensions.injectCheckRule(spark => new HiveLimits(spark.sessionState.catalog).check)
      extensions.injectColumnar(spark => new HeaderedText.Skip(spark.sessionState.catalog))
      if (!hasWarehouse) extensions.injectPostHocResolutionRule(spark => new DatabaseLocations(spark.sessionState.catalog))
    }
  }

  def close(): Unit = try if (usesHive) HiveStatics.close(usesDerby = address.isEmpty) finally lock.foreach(_.close())
}

object Catalogs {
  private val Implementation = "spark.sql.catalogImplementation"
  private val Warehouse = "spark.sql.warehouse.dir"
  private val ConnectTimeout = "hive.metastore.client.connection.timeout"
  private val Database = "javax.jdo.option.ConnectionURL"
  /** Hive's default, which its template for hive-site.xml repeats. */
  private val DatabaseInWorkingDirectory = "jdbc:derby:;databaseName=metastore_db;create=true"
  private val UriKeys = List("hive.metastore.uris", "metastore.thrift.uris")
  /** A factory stands for a vendor's catalog, such as Glue. */
  private val ServiceKeys = UriKeys ++ List("hive.metastore.client.factory.class", "hive.imetastoreclient.factory.class")
}
