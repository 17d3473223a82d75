package org.apache.spark.sql.sparkbridge

import java.io.{PrintWriter, StringWriter}

import org.apache.logging.log4j.{Level, LogManager}
import org.apache.logging.log4j.core.{LogEvent, LoggerContext}
import org.apache.logging.log4j.core.appender.AbstractAppender
import org.apache.logging.log4j.core.config.{DefaultConfiguration, Property}

/** Sends log events to Rust (`jvm/logs.rs`). A user's own log4j configuration keeps working beside it. */
object Logs {
  private val AppenderName = "sparkbridge"
  @volatile private var rust: Option[RustObject] = None
  private val lastErrorOnThread = new ThreadLocal[String]

  def forwardTo(id: Long): Unit = {
    rust = Some(RustObject(id))
    // Standard output belongs to the Rust program.
    System.setOut(System.err)
  }

  /** Spark logs the reason just before it tries to exit. */
  def lastError: Option[String] = Option(lastErrorOnThread.get)

  def configure(level: String): Unit = LogManager.getContext(false) match {
    case context: LoggerContext =>
      // Another thread may be starting it, which replaces its configuration.
      while (context.isInitialized || context.isStarting) Thread.sleep(1)
      val root = context.getConfiguration.getRootLogger
      if (context.getConfiguration.isInstanceOf[DefaultConfiguration]) {
        root.getAppenders.keySet.toArray.foreach(name => root.removeAppender(name.toString))
        root.setLevel(Level.toLevel(level))
      }
      if (!root.getAppenders.containsKey(AppenderName)) {
        val appender = new Appender
        appender.start()
        root.addAppender(appender, null, null)
      }
      context.updateLoggers()
    case _ =>
  }

  private final class Appender extends AbstractAppender(AppenderName, null, null, true, Property.EMPTY_ARRAY) {
    override def append(event: LogEvent): Unit = {
      val message = event.getMessage.getFormattedMessage
      if (event.getLevel.isMoreSpecificThan(Level.ERROR)) {
        lastErrorOnThread.set(message)
        TerminationReason.noteError(event.getLoggerName, message)
      }
      val text = new StringWriter().append(message)
      Option(event.getThrown).foreach(_.printStackTrace(new PrintWriter(text.append('\n'), true)))
      rust.foreach(_.call(event.getLevel.name, event.getLoggerName, text.toString))
    }
  }
}
