package org.apache.spark.deploy.sparkbridge

import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.hadoop.security.UserGroupInformation
import org.apache.hadoop.yarn.api.records.{ApplicationId, FinalApplicationStatus, YarnApplicationState}
import org.apache.hadoop.yarn.client.api.YarnClient
import org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException
import org.apache.spark.SparkConf
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.sql.sparkbridge.Reflection

/** Submits through Spark's own YARN client. It is reached by reflection, since some builds of Spark lack it. */
final class YarnManager(order: Order, conf: SparkConf, inbox: Inbox) extends Manager {
  private val mailbox = {
    val hadoop = SparkHadoopUtil.get.newConfiguration(conf)
    val staging = conf.getOption("spark.yarn.stagingDir").map(new Path(_, UserGroupInformation.getCurrentUser.getShortUserName))
    def beside = new Path(staging.getOrElse(FileSystem.get(hadoop).getHomeDirectory), ".sparkStaging")
    SharedDirectory.createIn(conf.getOption(SharedDirectory.Key).fold(beside)(new Path(_)), hadoop)
  }
  private var client: AnyRef = _

  private def id = Reflection.call[ApplicationId](client, "getApplicationId")
  private def yarn = Reflection.read[YarnClient](client, "yarnClient")

  override def submit(): String = {
    inbox.readFrom(mailbox)
    // The words come in pairs.
    val (mainClass, others) = order.clientArguments.grouped(2).toList.partition(_.head == "--class")
    val environment = order.environment(conf, mailbox.address, mainClass.head.last) + (Relay.ResultsVariable -> s"{{PWD}}/${Relay.Results}")
    environment.foreach { case (name, value) => conf.set(s"spark.yarn.appMasterEnv.$name", value) }
    val jars = "spark.yarn.dist.jars"
    conf.set(jars, (conf.getOption(jars).filter(_.nonEmpty).toList :+ Bundle.pack(order, Nil).toUri.toString).mkString(","))
    // YARN distributes these itself.
    Bundle.FileSettings.foreach(conf.remove)
    // YARN would otherwise run a failed application again, with all that it had already written.
    conf.setIfMissing("spark.yarn.maxAppAttempts", "1")
    // A program may work for long before it connects.
    if (order.isProgram) conf.setIfMissing("spark.yarn.am.waitTime", "7d")

    def construct(name: String, arguments: AnyRef*) =
      Class.forName(s"org.apache.spark.deploy.yarn.$name").getConstructors.head.newInstance(arguments: _*).asInstanceOf[AnyRef]
    client = construct("Client", construct("ClientArguments", ("--class" :: ClusterDriver.Name :: others.flatten).toArray), conf, null)
    Reflection.callDeclared(client.getClass, "submitApplication", client)
    s"YARN application $id"
  }

  override def finalState(): Option[FinalState] =
    try {
      val report = yarn.getApplicationReport(id)
      def failed = {
        val reason = report.getDiagnostics.trim
        FinalState.Failed(YarnManager.Status.findFirstMatchIn(reason).map(_.group(1).toInt), reason)
      }
      Some(report.getYarnApplicationState).collect {
        case YarnApplicationState.KILLED => FinalState.Killed
        case YarnApplicationState.FINISHED if report.getFinalApplicationStatus == FinalApplicationStatus.SUCCEEDED => FinalState.Succeeded
        case YarnApplicationState.FINISHED | YarnApplicationState.FAILED => failed
      }
    } catch { case _: ApplicationNotFoundException => Some(FinalState.Forgotten) }

  override def kill(): Unit = yarn.killApplication(id)

  /** The diagnostics end with the last of the driver's standard error. */
  override def salvageOutput(): Unit = ()

  override def close(): Unit = {
    mailbox.delete()
    // A driver that was killed has left it.
    Reflection.callDeclared(client.getClass, "cleanupStagingDir", client)
  }
}

object YarnManager {
  private val Status = raw"exited with +(?:status|exitCode:) (\d{1,3})\b".r
}
