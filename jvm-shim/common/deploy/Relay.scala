package org.apache.spark.deploy.sparkbridge

import java.io.{FileDescriptor, FileInputStream}
import java.net.URI
import java.nio.channels.{Channels, FileChannel}
import java.nio.file.{Files, Path, Paths}

import scala.util.Try

import org.apache.commons.io.FileUtils
import org.apache.hadoop.fs.{Path => HadoopPath}
import org.apache.spark.SparkConf
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.util.{ShutdownHookManager, Utils}

/**
 * Sends the monitor what the driver prints, and at the end its results and status, in numbered zip files.
 * It reads the cluster's own log files, so they stay whole, and the driver never waits for a monitor that has gone.
 */
final class Relay private {
  private val address = System.getenv(Relay.MailboxVariable)
  private lazy val directory = Some(address).filterNot(_.startsWith("http:"))
    .map(uri => new SharedDirectory(new HadoopPath(new URI(uri)), SparkHadoopUtil.get.newConfiguration(new SparkConf)))
  private val logs = Paths.get(System.getProperty("spark.yarn.app.container.log.dir", ""))
  private val parcel = Paths.get("sparkbridge-parcel")
  private val began = System.currentTimeMillis
  private var count = 0
  /** The name of a parcel that has yet to arrive, and how far into each stream it goes. */
  private var pending: Option[(String, Map[String, Long])] = None
  private var isFinished = false

  /** In a file, since a supervised standalone driver starts again with the same logs. */
  private def mark(stream: String) = Paths.get(s"sparkbridge-sent-$stream")
  private def sent(stream: String) = Try(Files.readString(mark(stream)).toLong).getOrElse(0L)
  private def size(stream: String) = logs.resolve(stream).toFile.length

  private def pack(limit: Long)(addMore: Path => Unit): Unit = {
    Files.deleteIfExists(parcel)
    val ends = Zip.write(parcel) { root =>
      addMore(root)
      Relay.Streams.map(stream => stream -> copyLog(stream, limit, root.resolve(stream))).toMap
    }
    count += 1
    pending = Some(f"$began%015d-$count%012d${Relay.Suffix}" -> ends)
  }

  private def copyLog(stream: String, limit: Long, target: Path): Long = Utils.tryWithResource(Files.newOutputStream(target)) { output =>
    val start = sent(stream)
    val wanted = (size(stream) - start).min(limit)
    def copy() = Utils.tryWithResource(FileChannel.open(logs.resolve(stream)))(_.transferTo(start, wanted, Channels.newChannel(output)))
    start + (if (wanted > 0) copy() else 0L)
  }

  private def send(): Unit = pending.foreach { case (name, ends) =>
    directory.fold(ExchangeServer.put(address + name, parcel))(_.put(name, parcel))
    ends.foreach { case (stream, end) => Files.writeString(mark(stream), end.toString) }
    pending = None
  }

  private def sendNews(): Unit = synchronized {
    if (!isFinished) {
      def hasNews = count == 0 || Relay.Streams.exists(stream => size(stream) > sent(stream))
      // Parcels must not pile up behind a monitor that has gone.
      if (pending.isEmpty && hasNews && directory.forall(_.parcels.isEmpty)) pack(Relay.ParcelBytes)(_ => ())
      send()
    }
  }

  /** Only the first call counts. */
  def finish(status: Option[Int]): Unit = synchronized {
    if (!isFinished) {
      isFinished = true
      awaitLogs()
      def persist() = Iterator.range(0, 2).foldLeft(Try(send()))((last, _) => last.orElse(Try { Thread.sleep(1000); send() }))
      val ended = persist().map(_ => pack(Long.MaxValue) { root =>
        Zip.copyTree(Paths.get(Relay.Results), root.resolve(Relay.Results))
        Files.writeString(root.resolve(Relay.Ending), status.mkString)
      }).flatMap(_ => persist())
      ended.failed.foreach(error => System.err.println(s"The driver's last output and results cannot be sent: $error"))
      // A standalone worker keeps this directory. Results that could not be sent stay in it.
      (Bundle.Unpacked :: parcel :: ended.map(_ => List(Paths.get(Relay.Results))).getOrElse(Nil)).foreach(path => FileUtils.deleteQuietly(path.toFile))
    }
  }

  /** A standalone worker copies the driver's output from pipes. */
  private def awaitLogs(): Unit = if (!ClusterDriver.isOnYarn) {
    def isPiped = List(FileDescriptor.out, FileDescriptor.err).exists(pipe => Try(new FileInputStream(pipe).available).getOrElse(0) > 0)
    for (_ <- 1 to 100 if isPiped) Thread.sleep(20)
    Thread.sleep(200)
  }
}

object Relay {
  val MailboxVariable = "SPARKBRIDGE_MAILBOX"
  val ResultsVariable = "SPARKBRIDGE_RESULTS"
  val Results = "sparkbridge-results"
  val Ending = "exit"
  val Suffix = ".parcel"
  val ParcelBytes: Long = 16L << 20
  private val Streams = List("stdout", "stderr")
  private val PeriodMillis = 1000L

  def start(): Relay = {
    val relay = new Relay
    val thread = new Thread(() => while (true) {
      // It fails for as long as the monitor is out of reach.
      Try(relay.sendNews())
      Thread.sleep(PeriodMillis)
    }, "sparkbridge-relay")
    thread.setDaemon(true)
    thread.start()
    // Before YARN hears that the application has ended.
    ShutdownHookManager.addShutdownHook(ShutdownHookManager.SPARK_CONTEXT_SHUTDOWN_PRIORITY)(() => relay.finish(None))
    relay
  }
}
