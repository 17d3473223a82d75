package org.apache.spark.sql.sparkbridge

import java.util.concurrent.TimeUnit

import org.apache.spark.SparkEnv
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.{FunctionRegistry, FunctionRegistryBase, TableFunctionRegistry}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.util.Utils

/** What `interop/connect.rs` holds. */
final class ConnectServer(private val session: Session, val token: String) {
  private var boundPort = 0L

  def port(): Long = boundPort

  def close(): Unit = ConnectServer.synchronized(if (ConnectServer.running.contains(this)) ConnectServer.stop())
}

/** Spark has one Connect service for each JVM. It is called by name, because some distributions leave it out. */
object ConnectServer {
  private val TokenKey = "spark.connect.authenticate.token"
  @volatile private var running: Option[ConnectServer] = None
  private var prepared = new java.lang.ref.WeakReference[Engine](null)

  private def service: AnyRef =
    Reflection.scalaObject(JavaObjects.require("org.apache.spark.sql.connect.service.SparkConnectService$"))

  def start(session: Session, port: Long, chosenToken: String): AnyRef = synchronized {
    running.foreach(server => throw new RefusedException(s"this process already serves Spark Connect, on port ${server.port()}"))
    val (engine, conf) = (session.engine, SparkEnv.get.conf)
    val server = new ConnectServer(session, Option(chosenToken).getOrElse(Utils.createSecret(conf)))
    conf.set("spark.connect.grpc.binding.address", "127.0.0.1").set("spark.connect.grpc.binding.port", port.toString)
    conf.set("spark.connect.grpc.port.maxRetries", "0").set(TokenKey, server.token)
    if (prepared.get ne engine) session.spark.extensions.injectHintResolutionRule(client => new SharedFunctions(client, engine))
    prepared = new java.lang.ref.WeakReference(engine)
    LateMlFunctions.register()
    JobScope.outside(engine.context)(Bridge.call(service, "start", Array(engine.context)))
    server.boundPort = Reflection.call[Int](service, "localPort").toLong
    running = Some(server)
    server
  }

  def stop(): Unit = synchronized {
    if (running.nonEmpty) Bridge.call(service, "stop", Array(Option.empty[Long], Option.empty[TimeUnit]))
    running = None
  }

  /** Before a client's query is resolved, gives its session the functions that the serving one has by now. */
  private final class SharedFunctions(client: org.apache.spark.sql.SparkSession, engine: Engine) extends Rule[LogicalPlan] {
    private val copied = scala.collection.mutable.Map.empty[(AnyRef, FunctionIdentifier), AnyRef]

    override def apply(plan: LogicalPlan): LogicalPlan = synchronized {
      for (server <- running if !engine.sessions.stream.anyMatch(_.spark eq client)) {
        val (from, to) = (server.session.spark.sessionState, client.sessionState)
        copy(from.functionRegistry, to.functionRegistry, FunctionRegistry.builtin)
        copy(from.tableFunctionRegistry, to.tableFunctionRegistry, TableFunctionRegistry.builtin)
      }
      plan
    }

    /** A client's own function of the same name stays. */
    private def copy[T](from: FunctionRegistryBase[T], to: FunctionRegistryBase[T], builtin: FunctionRegistryBase[T]): Unit =
      for (name <- from.listFunction(); builder <- from.lookupFunctionBuilder(name); info <- from.lookupFunction(name)) {
        val present = to.lookupFunctionBuilder(name)
        val isOurs = present.forall(old => copied.get(to -> name).contains(old) || builtin.lookupFunctionBuilder(name).contains(old))
        if (!present.contains(builder) && isOurs) {
          to.registerFunction(name, info, builder)
          copied(to -> name) = builder
        }
      }
  }
}
