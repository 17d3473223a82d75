package org.apache.spark.deploy.sparkbridge

import java.io.{InputStream, PrintStream}
import java.nio.file.{Files, Path, StandardCopyOption}

import scala.collection.mutable

import org.apache.commons.io.FileUtils

/** Unpacks a [[Relay]]'s parcels, each exactly once. */
final class Inbox(results: Path) {
  private var source: Option[SharedDirectory] = None
  private var latest = ""
  private var ending: Option[String] = None

  /** How much of each stream has come. */
  val received: mutable.Map[String, Long] = mutable.Map.empty[String, Long].withDefaultValue(0L)

  def readFrom(directory: SharedDirectory): Unit = source = Some(directory)

  def collect(): Unit = source.foreach(_.deliver(this))

  /** Whether the driver's latest attempt has sent its last parcel. */
  def isComplete: Boolean = synchronized(ending.nonEmpty)

  def awaitsMore: Boolean = synchronized(latest.nonEmpty && ending.isEmpty)

  /** The exit status that the driver gave. */
  def status: Option[Int] = synchronized(ending.filter(_.nonEmpty).map(_.toInt))

  def accept(name: String, content: InputStream): Unit = {
    // A parcel that breaks off is sent again, so none of it may count.
    val parcel = Files.createTempFile(results.getParent, "parcel", Relay.Suffix)
    try {
      Files.copy(content, parcel, StandardCopyOption.REPLACE_EXISTING)
      synchronized {
        if (name != latest) Zip.read(parcel)(unpack)
        latest = name
      }
    } finally Files.delete(parcel)
  }

  private def unpack(root: Path): Unit = {
    ending = Some(root.resolve(Relay.Ending)).filter(Files.exists(_)).map { ending =>
      // An earlier attempt's results must not mix with these.
      FileUtils.cleanDirectory(results.toFile)
      Zip.copyTree(root.resolve(Relay.Results), results)
      Files.readString(ending)
    }
    for ((name, stream) <- Inbox.Streams) received(name) += Files.copy(root.resolve(name), stream)
  }
}

object Inbox {
  val Streams: List[(String, PrintStream)] = List("stdout" -> System.out, "stderr" -> System.err)
}
