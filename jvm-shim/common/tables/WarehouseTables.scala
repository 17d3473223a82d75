package org.apache.spark.sql.sparkbridge

import java.io.File
import java.nio.file.Files
import java.util.UUID

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

/** Where the tables of an embedded metastore go. That is settled when it is made, since it records their locations. */
object WarehouseTables {

  /** Hadoop would look for a bare path on the cluster's file system. */
  def local(directory: File): String = s"file:$directory"

  /** On a cluster with a file system of its own, executors would write local tables each to their own disk. */
  def locate(warehouse: File, master: String, hadoop: Configuration): String = {
    val record = new File(warehouse, "tables-location").toPath
    if (Files.exists(record)) Files.readString(record).trim
    else if (master.startsWith("local") || FileSystem.getDefaultUri(hadoop).getScheme == "file") local(new File(warehouse, "tables"))
    else if (new File(warehouse, "metastore").exists) {
      throw new RefusedException(s"the warehouse $warehouse keeps its tables on this machine, where the executors of $master cannot reach them; " +
        s"a new warehouse would keep them on ${FileSystem.getDefaultUri(hadoop)}")
    } else {
      // Not the site's warehouse directory: dropping a table there could delete another metastore's files.
      val location = new Path(FileSystem.get(hadoop).getHomeDirectory, s"sparkbridge-warehouses/${UUID.randomUUID}").toString
      Files.writeString(record, location)
      location
    }
  }
}
