package org.apache.spark.deploy.sparkbridge

import java.net.URI
import java.nio.file.{Files, Path, Paths}
import java.nio.file.attribute.PosixFilePermissions

import org.apache.commons.io.FileUtils
import org.apache.spark.util.Utils

/** The one jar that a cluster manager is given: this package's classes, and the files that the driver needs. */
object Bundle {
  val FileSettings: List[String] = List("spark.jars", "spark.files", "spark.archives")
  /** In the driver's working directory. */
  val Unpacked: Path = Paths.get("sparkbridge-bundle").toAbsolutePath
  private val Payload = "payload"
  private val Placeholder = "bundle:/"

  private def ownJar = Paths.get(getClass.getProtectionDomain.getCodeSource.getLocation.toURI)

  def pack(order: Order, files: List[Path]): Path = {
    val bundle = order.record.resolve("sparkbridge-bundle.jar")
    Zip.write(bundle) { root =>
      // A job may bring another version of the rest of the shim, in a package's jar.
      val classes = getClass.getPackageName.replace('.', '/')
      Zip.read(ownJar)(shim => Zip.copyTree(shim.resolve(classes), root.resolve(classes)))
      val payload = root.resolve(Payload)
      if (order.isProgram) {
        Zip.copyTree(order.shipment, payload)
        Files.copy(ownJar, payload.resolve("sparkbridge-shim.jar"))
      }
      for ((file, index) <- files.zipWithIndex) {
        Files.copy(file, Files.createDirectories(payload.resolve(index.toString)).resolve(file.getFileName.toString))
      }
    }
    FileUtils.deleteQuietly(order.shipment.toFile)
    bundle
  }

  /** Stands for one of the `files` of [[pack]] until [[locate]] is applied. */
  def placeholder(index: Int, file: Path, fragment: String): URI = new URI("bundle", null, s"/$index/${file.getFileName}", fragment)

  def locate(list: String): String =
    Utils.stringToSeq(list).map(uri => if (uri.startsWith(Placeholder)) s"${Unpacked.toUri}${uri.stripPrefix(Placeholder)}" else uri).mkString(",")

  def unpack(): Unit = {
    // A supervised standalone driver starts again in the same directory.
    for (directory <- List(Unpacked, Paths.get(Relay.Results))) {
      FileUtils.deleteQuietly(directory.toFile)
      Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")))
    }
    Zip.read(ownJar)(root => Zip.copyTree(root.resolve(Payload), Unpacked))
  }
}
