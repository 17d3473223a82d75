package org.apache.spark.deploy.sparkbridge

import java.io.IOException
import java.net.{HttpURLConnection, InetSocketAddress, URI}
import java.nio.file.{Files, Path}
import java.util.UUID
import java.util.concurrent.Executors

import com.sun.net.httpserver.HttpServer
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, LocalFileSystem, Path => HadoopPath}
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.spark.SparkConf
import org.apache.spark.util.Utils

/** How files pass between a monitor and the cluster. */
trait Exchange {
  /** Where the driver sends its parcels. */
  def address: String

  /** Returns the URL that a worker fetches the file from. */
  def offer(bundle: Path): String

  def delete(): Unit
}

/** A private directory on a file system that both sides reach. */
final class SharedDirectory(directory: HadoopPath, hadoop: Configuration) extends Exchange {
  private val files = {
    // An instance outside Hadoop's cache, which is closed when a session stops.
    val own = new Configuration(hadoop)
    own.setBoolean(s"fs.${directory.toUri.getScheme}.impl.disable.cache", true)
    directory.getFileSystem(own) match {
      case local: LocalFileSystem => local.getRawFileSystem
      case other => other
    }
  }

  override def address: String = directory.toUri.toString

  override def offer(bundle: Path): String = put(bundle.getFileName.toString, bundle).toUri.toString

  /** Does not bring back a directory that the monitor has deleted. */
  def put(name: String, file: Path): HadoopPath = {
    val (draft, target) = (new HadoopPath(directory, "draft"), new HadoopPath(directory, name))
    if (files.exists(directory) && !files.exists(target)) {
      Utils.tryWithResource(files.create(draft))(Files.copy(file, _))
      if (!files.rename(draft, target)) throw new IOException(s"cannot write $target")
    }
    target
  }

  def parcels: List[HadoopPath] = files.listStatus(directory).toList.map(_.getPath).filter(_.getName.endsWith(Relay.Suffix)).sortBy(_.getName)

  def deliver(inbox: Inbox): Unit = parcels.foreach { parcel =>
    Utils.tryWithResource(files.open(parcel))(inbox.accept(parcel.getName, _))
    files.delete(parcel, false)
  }

  override def delete(): Unit = files.delete(directory, true)
}

object SharedDirectory {
  val Key = "spark.sparkbridge.deploy.directory"

  def createIn(parent: HadoopPath, hadoop: Configuration): SharedDirectory = {
    val files = parent.getFileSystem(hadoop)
    val directory = files.makeQualified(new HadoopPath(parent, s"sparkbridge-${UUID.randomUUID}"))
    FileSystem.mkdirs(files, directory, new FsPermission("700"))
    new SharedDirectory(directory, hadoop)
  }
}

/** For a cluster that shares no file system with this machine. Its two paths are random, and so serve as passwords. */
final class ExchangeServer(conf: SparkConf, inbox: Inbox) extends Exchange {
  private val host = conf.get("spark.sparkbridge.deploy.host", Utils.localHostName())
  private val server = HttpServer.create(new InetSocketAddress(host, conf.getInt("spark.sparkbridge.deploy.port", 0)), 0)
  server.setExecutor(Executors.newCachedThreadPool())
  server.start()

  private def serve(handle: com.sun.net.httpserver.HttpExchange => Unit): String = {
    val path = s"/${UUID.randomUUID}/"
    server.createContext(path, request => try handle(request) finally request.close())
    new URI("http", null, host, server.getAddress.getPort, path, null, null).toString
  }

  override val address: String = serve { request =>
    inbox.accept(request.getRequestURI.getPath, request.getRequestBody)
    request.sendResponseHeaders(HttpURLConnection.HTTP_NO_CONTENT, -1)
  }

  override def offer(bundle: Path): String = serve { request =>
    request.sendResponseHeaders(HttpURLConnection.HTTP_OK, Files.size(bundle))
    Files.copy(bundle, request.getResponseBody)
  } + bundle.getFileName.toString

  override def delete(): Unit = server.stop(0)
}

object ExchangeServer {
  private val PatienceMillis = 10000

  def connect(url: String): HttpURLConnection = {
    val connection = URI.create(url).toURL.openConnection().asInstanceOf[HttpURLConnection]
    connection.setConnectTimeout(PatienceMillis)
    connection.setReadTimeout(PatienceMillis)
    connection
  }

  def put(url: String, file: Path): Unit = {
    val connection = connect(url)
    connection.setRequestMethod("PUT")
    connection.setDoOutput(true)
    connection.setFixedLengthStreamingMode(Files.size(file))
    Utils.tryWithResource(connection.getOutputStream)(Files.copy(file, _))
    if (connection.getResponseCode != HttpURLConnection.HTTP_NO_CONTENT) throw new IOException(s"the monitor answered ${connection.getResponseCode}")
  }
}
