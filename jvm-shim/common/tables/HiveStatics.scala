package org.apache.spark.sql.sparkbridge

import java.lang.ref.Reference
import java.sql.DriverManager

import scala.util.Try

import org.apache.spark.util.Utils

/** Hive and Derby expect one metastore per process. This ends one, so that the next session cannot reach it. */
object HiveStatics {
  private val Handler = "org.apache.hadoop.hive.metastore.HiveMetaStore$HMSHandler"
  private val Store = "org.apache.hadoop.hive.metastore.ObjectStore"
  @volatile private var derbyIsDown = false

  /** Each step may find nothing to end, and Derby's shutdown always throws. */
  def close(usesDerby: Boolean): Unit = {
    Try(takeFromThreads("org.apache.hadoop.hive.ql.metadata.Hive", "hiveDB")).getOrElse(Nil).distinct
      .foreach(hive => Try(Reflection.call[AnyRef](Reflection.read[AnyRef](hive, "metaStoreClient"), "close")))
    List("threadLocalMS", "threadLocalConf").foreach(name => Try(takeFromThreads(Handler, name)))
    Try(takeStatic(Store, "prop"))
    Try(Reflection.call[AnyRef](takeStatic(Store, "pmf"), "close"))
    if (usesDerby) {
      // Its lock would otherwise last as long as the process.
      Try(DriverManager.getConnection("jdbc:derby:;shutdown=true;deregister=false"))
      derbyIsDown = true
    }
  }

  /** After a shutdown, JDBC finds no driver for Derby until one is made. */
  def reviveDerby(): Unit = if (derbyIsDown) {
    derbyIsDown = false
    Try(Utils.classForName[AnyRef]("org.apache.derby.jdbc.EmbeddedDriver").getConstructor().newInstance())
  }

  private def takeStatic(owner: String, name: String): AnyRef = {
    val field = Reflection.field(Utils.classForName[AnyRef](owner), name)
    try field.get(null) finally field.set(null, null)
  }

  /** Empties a static `ThreadLocal` in every thread, since the bridge's threads outlive a session. */
  private def takeFromThreads(owner: String, name: String): List[AnyRef] = {
    val variable = Reflection.field(Utils.classForName[AnyRef](owner), name).get(null)
    for {
      thread <- Thread.getAllStackTraces.keySet.toArray.toList
      variables <- Option(Reflection.read[AnyRef](thread, "threadLocals")).toList
      entry <- Reflection.read[Array[Reference[AnyRef]]](variables, "table").toList if entry != null && (entry.get eq variable)
    } yield {
      val value = Reflection.field(entry.getClass, "value")
      try value.get(entry) finally value.set(entry, null)
    }
  }
}
