package org.apache.spark.deploy.sparkbridge

import java.nio.file.{Files, Path}

import org.apache.spark.SparkConf
import org.apache.spark.deploy.SparkSubmitArguments

/** What spark-submit made of its arguments, and the job's record (`jobs/record.rs`). */
final class Order(val record: Path, val submit: SparkSubmitArguments, val clientArguments: List[String]) {
  /** A Rust program's files (`jobs/command/entry.rs`). */
  val shipment: Path = record.resolve("shipment")
  val isProgram: Boolean = Files.isDirectory(shipment)

  def isCancelled: Boolean = Files.exists(record.resolve("cancel")) || !Files.exists(record)

  def environment(conf: SparkConf, mailbox: String, mainClass: String): Map[String, String] =
    conf.getAllWithPrefix("spark.sparkbridge.deploy.env.").toMap ++
      Map(Relay.MailboxVariable -> mailbox, ClusterDriver.MainClassVariable -> mainClass)
}
