package org.apache.spark.deploy.sparkbridge

import java.io.StringReader
import java.lang.reflect.InvocationTargetException
import java.nio.file.{Files, LinkOption, Paths}
import java.util.Properties

import org.apache.spark.{SecurityManager, SparkConf, SparkUserAppException}
import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.util.{DependencyUtils, MutableURLClassLoader, Utils}

/** The main class that the cluster manager is given. It and what it uses here run without the rest of the shim. */
object ClusterDriver {
  val Name: String = getClass.getName.stripSuffix("$")
  val MainClassVariable = "SPARKBRIDGE_MAIN_CLASS"
  val SettingsVariable = "SPARKBRIDGE_SETTINGS"
  val StandaloneMain = "org.apache.spark.deploy.worker.DriverWrapper"
  val YarnMain = "org.apache.spark.deploy.yarn.ApplicationMaster"

  def isOnYarn: Boolean = System.getenv(SettingsVariable) == null

  def main(arguments: Array[String]): Unit = {
    val mainClass = System.getenv(MainClassVariable)
    if (System.getProperty(ProcessImage.ReplacedProperty) != null) {
      prepare()
      ClassLoader.getSystemClassLoader.loadClass("org.apache.spark.sql.sparkbridge.HostedDriver").getMethod("hold").invoke(null)
    } else {
      Bundle.unpack()
      if (mainClass == Name) ProcessImage.becomeProgram() else runJob(mainClass, arguments)
    }
  }

  private def runJob(mainClass: String, arguments: Array[String]): Unit = {
    prepare()
    val relay = Relay.start()
    try Utils.classForName[AnyRef](mainClass).getMethod("main", classOf[Array[String]]).invoke(null, arguments)
    catch {
      case thrown: Throwable =>
        val error = unwrap(thrown)
        error match {
          case exit: SparkUserAppException => relay.finish(Some(exit.exitCode))
          // YARN's way of ending the application, for a reason that it knows.
          case _: InterruptedException =>
          case _ =>
            report(error)
            relay.finish(Some(1))
        }
        throw error
    }
  }

  def unwrap(error: Throwable): Throwable = if (error.isInstanceOf[InvocationTargetException]) unwrap(error.getCause) else error

  /** In the form that a handle looks for. */
  def report(error: Throwable): Unit = System.err.print(s"""Exception in thread "main" ${Utils.exceptionString(error)}""")

  /** Gives a standalone driver what YARN gives one: its settings, its jars, and its files in the working directory. */
  private def prepare(): Unit = if (!isOnYarn) {
    val settings = new Properties
    settings.load(new StringReader(System.getenv(SettingsVariable)))
    for (key <- Bundle.FileSettings; list <- Option(settings.getProperty(key))) settings.setProperty(key, Bundle.locate(list))
    // The context asks for it among the settings.
    Option(System.getenv(SecurityManager.ENV_AUTH_SECRET)).foreach(settings.setProperty(SecurityManager.SPARK_AUTH_SECRET_CONF, _))
    settings.stringPropertyNames.forEach(key => System.setProperty(key, settings.getProperty(key)))

    val conf = new SparkConf
    val jars = DependencyUtils.downloadFileList(conf.get("spark.jars", ""), Bundle.Unpacked.toFile, conf, SparkHadoopUtil.get.newConfiguration(conf))
    val loader = Thread.currentThread.getContextClassLoader.asInstanceOf[MutableURLClassLoader]
    Utils.stringToSeq(jars).foreach(DependencyUtils.addJarToClasspath(_, loader))
    for (uri <- Utils.stringToSeq(conf.get("spark.files", "")).map(Utils.resolveURI) if uri.getScheme == "file") {
      val file = Paths.get(uri.getPath)
      val link = Paths.get(Option(uri.getFragment).getOrElse(file.getFileName.toString))
      if (!Files.exists(link, LinkOption.NOFOLLOW_LINKS)) Files.createSymbolicLink(link, file)
    }
  }
}
