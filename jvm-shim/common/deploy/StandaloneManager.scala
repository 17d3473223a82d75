package org.apache.spark.deploy.sparkbridge

import java.io.StringWriter
import java.net.URI
import java.nio.file.{Files, Path, Paths}
import java.util.Properties

import scala.collection.mutable
import scala.reflect.ClassTag
import scala.util.Try

import org.apache.hadoop.fs.{Path => HadoopPath}
import org.apache.spark.{SecurityManager, SparkConf, SparkException}
import org.apache.spark.deploy.{Command, DriverDescription, SparkHadoopUtil}
import org.apache.spark.deploy.DeployMessages._
import org.apache.spark.deploy.master.{DriverState, Master}
import org.apache.spark.launcher.JavaModuleOptions
import org.apache.spark.resource.ResourceUtils
import org.apache.spark.rpc.{RpcAddress, RpcEndpointRef, RpcEnv}
import org.apache.spark.util.{DependencyUtils, Utils}

/** Talks to the master by Spark's RPC, with its authentication. Nothing has to be on the workers beforehand. */
final class StandaloneManager(order: Order, conf: SparkConf, inbox: Inbox) extends Manager {
  conf.setIfMissing("spark.rpc.askTimeout", "10s")
  private val rpc = RpcEnv.create("driverClient", Utils.localHostName(), 0, conf, new SecurityManager(conf), clientMode = true)
  private val masters = Utils.parseStandaloneMasterUrls(order.submit.master).toList.map(RpcAddress.fromSparkURL)
  private var active: Option[RpcEndpointRef] = None
  private var exchange: Option[Exchange] = None
  private var bundleUrl = ""
  private var id = ""

  /** Only the active one of several masters answers, and which that is can change. */
  private def master: RpcEndpointRef = active.getOrElse {
    val tried = masters.map(address => Try(rpc.setupEndpointRef(address, Master.ENDPOINT_NAME)))
    def isActive(master: RpcEndpointRef) = !master.askSync[DriverStatusResponse](RequestDriverStatus("")).exception.exists(isFromBackup)
    active = tried.flatMap(_.toOption.toList).find(isActive)
    active.getOrElse(throw new SparkException(s"no active master answers at ${order.submit.master}", tried.head.failed.getOrElse(null)))
  }

  private def isFromBackup(error: Exception) = Utils.responseFromBackup(String.valueOf(error.getMessage))

  private def ask[T: ClassTag](message: Any): T = {
    val asked = master
    active = None
    val answer = asked.askSync[T](message)
    active = Some(asked)
    answer
  }

  override def submit(): String = {
    val opened = open()
    exchange = Some(opened)
    bundleUrl = opened.offer(Bundle.pack(order, takeLocalFiles()))
    val answer = ask[SubmitDriverResponse](RequestSubmitDriver(describe(opened.address)))
    id = answer.driverId.filter(_ => answer.success).getOrElse(throw new SparkException(answer.message))
    s"standalone driver $id"
  }

  private def open(): Exchange = conf.getOption(SharedDirectory.Key) match {
    case Some(parent) =>
      val directory = SharedDirectory.createIn(new HadoopPath(parent), SparkHadoopUtil.get.newConfiguration(conf))
      inbox.readFrom(directory)
      directory
    case None if StandaloneManager.Encryption.exists(conf.getBoolean(_, false)) =>
      throw new SparkException(s"this cluster encrypts its traffic, so set ${SharedDirectory.Key} to a directory that the workers share")
    case None => new ExchangeServer(conf, inbox)
  }

  /** Spark would look for the application's files on the workers. This points the settings into the bundle instead. */
  private def takeLocalFiles(): List[Path] = {
    val asked = order.submit
    val packages = DependencyUtils.resolveMavenDependencies(
      packagesTransitive = true, asked.packagesExclusions, asked.packages, asked.repositories, asked.ivyRepoPath, asked.ivySettingsPath)
    conf.remove("spark.jars.packages")
    conf.set("spark.jars", (Utils.stringToSeq(conf.get("spark.jars", "")) ++ packages).mkString(","))
    val taken = mutable.ListBuffer.empty[Path]
    def take(uri: URI) = Some(uri).filter(_.getScheme == "file").map(uri => Paths.get(uri.getPath)).filter(Files.isRegularFile(_)).fold(uri) { file =>
      taken += file
      Bundle.placeholder(taken.size - 1, file, uri.getFragment)
    }
    for (key <- Bundle.FileSettings; list <- conf.getOption(key)) {
      conf.set(key, Utils.stringToSeq(list).map(item => take(Utils.resolveURI(item))).mkString(","))
    }
    taken.toList
  }

  private def describe(mailbox: String): DriverDescription = {
    val (settings, text) = (new Properties, new StringWriter)
    conf.getAll.foreach { case (key, value) => settings.setProperty(key, value) }
    settings.store(text, null)
    // Any user of the worker can read a command line, so secrets go by the environment alone.
    val shown = conf.getAll.toList.intersect(Utils.redact(conf, conf.getAll.toList)).collect {
      case (key, value) if !Bundle.FileSettings.contains(key) => s"-D$key=$value"
    }
    val environment = order.environment(conf, mailbox, order.submit.mainClass) ++
      Map(Relay.ResultsVariable -> Relay.Results, ClusterDriver.SettingsVariable -> StandaloneManager.inAscii(text.toString))
    def paths(key: String) = conf.getOption(key).toList.flatMap(_.split(':').toList)
    val options = JavaModuleOptions.defaultModuleOptions :: List("default", "extra").map(kind => conf.get(s"spark.driver.${kind}JavaOptions", ""))
    val command = Command(
      ClusterDriver.StandaloneMain, List("{{WORKER_URL}}", "{{USER_JAR}}", ClusterDriver.Name) ++ order.submit.childArgs, environment,
      paths("spark.driver.extraClassPath"), paths("spark.driver.extraLibraryPath"), shown ++ options.flatMap(Utils.splitCommandString))
    DriverDescription(
      bundleUrl, Utils.memoryStringToMb(conf.get("spark.driver.memory", "1g")), conf.getInt("spark.driver.cores", 1),
      order.submit.supervise, command, ResourceUtils.parseResourceRequirements(conf, "spark.driver"))
  }

  override def finalState(): Option[FinalState] = {
    val answer = ask[DriverStatusResponse](RequestDriverStatus(id))
    answer.exception.filter(isFromBackup).foreach { refusal =>
      active = None
      throw refusal
    }
    val place = answer.workerHostPort.fold("")(" on the worker " + _)
    answer.state match {
      case Some(DriverState.FINISHED) => Some(FinalState.Succeeded)
      case Some(DriverState.KILLED) => Some(FinalState.Killed)
      case Some(DriverState.FAILED) => Some(FinalState.Failed(None, s"its process ended with an error$place"))
      case Some(DriverState.ERROR) => Some(FinalState.Failed(None, answer.exception.fold("the master lost contact")(_.toString) + place))
      case Some(DriverState.RELAUNCHING) | None => followSuccessor()
      case _ => None
    }
  }

  /** A supervised driver gets a new id when its worker is lost. */
  private def followSuccessor(): Option[FinalState] = {
    val state = ask[MasterStateResponse](RequestMasterState)
    val successor = (state.activeDrivers ++ state.completedDrivers).find(driver => driver.desc.jarUrl == bundleUrl && driver.state != DriverState.RELAUNCHING)
    successor.foreach { driver =>
      id = driver.id
      inbox.received.clear()
    }
    if (successor.isEmpty) Some(FinalState.Forgotten) else None
  }

  override def kill(): Unit = ask[KillDriverResponse](RequestKillDriver(id))

  /** From the worker's web UI, whose first line is its own. */
  override def salvageOutput(): Unit = {
    val workerId = ask[DriverStatusResponse](RequestDriverStatus(id)).workerId
    for (worker <- ask[MasterStateResponse](RequestMasterState).workers if workerId.contains(worker.id); (name, stream) <- Inbox.Streams) {
      val query = s"driverId=$id&logType=$name&offset=${inbox.received(name)}&byteLength=${Relay.ParcelBytes}"
      val page = Utils.tryWithResource(ExchangeServer.connect(s"${worker.webUiAddress}/log/?$query").getInputStream)(_.readAllBytes)
      if (page.startsWith("==== Bytes".getBytes)) stream.writeBytes(page.drop(page.indexOf('\n'.toByte) + 1))
    }
  }

  override def close(): Unit = exchange.foreach(_.delete())
}

object StandaloneManager {
  private val Encryption = List("spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption", "spark.ssl.rpc.enabled")

  /** The worker's locale may know nothing else. */
  private def inAscii(properties: String): String = properties.toList.map(c => if (c < 127) c.toString else "\\" + f"u${c.toInt}%04x").mkString
}
